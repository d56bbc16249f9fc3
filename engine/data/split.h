// The seeded, stratified division of a training set.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/data/image_set.h"

namespace brood {

struct SplitOptions {
  double validation_share = 0.1;  ///< of all the images; 0 holds nothing out
  int validation_limit = 0;       ///< the most images held out; 0 for no limit
  int train_limit = 0;            ///< the most images trained on, of those not held out; 0 for no limit
  std::uint64_t seed = 0;
};

/// Indices into the set, ascending.
struct Split {
  std::vector<int> training;
  std::vector<int> validation;
  std::vector<int> unvalidated_classes;  ///< those with no image held out, to be named to the user
};

/// Both parts keep the classes' proportions. Every class that has an image is trained on, and every class
/// that has two is validated, even where that exceeds the validation share or limit. The validation part does
/// not depend on `train_limit`. Throws BadInput if the options leave a class out or nothing can be held out.
///
/// `originals` and `given_validation` are those of a DataSet. Copies are held out together and count as one,
/// and not at all if their labels conflict. Given validation images that are not copies of training images
/// take the place of the share.
Split split_stratified(std::span<const std::int32_t> labels, int classes, const SplitOptions& options,
                       std::span<const int> originals = {}, int given_validation = 0);

/// The images to test on, ascending: a share of each class, by the same rules, that leaves it two images. It
/// has no seed, so all runs on the same data are tested alike. `originals` may go on past `labels`, to images
/// that must not be copies of a test image.
std::vector<int> draw_test(std::span<const std::int32_t> labels, int classes, std::span<const int> originals,
                           double share);

ImageSet subset(const ImageSet& images, std::span<const int> indices);

}  // namespace brood
