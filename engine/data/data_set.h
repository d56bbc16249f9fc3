// Labelled images from a path whose format is recognised.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "engine/data/audit.h"
#include "engine/data/image_files.h"
#include "engine/data/image_set.h"
#include "engine/data/load_options.h"

namespace brood {

struct DataSet {
  std::string format;                        ///< such as "CIFAR-10" or "IDX"
  std::vector<std::string> class_names;      ///< by label; the test set has no say in them
  std::shared_ptr<const ImageSet> training;  ///< with the data's own validation images at its end
  std::shared_ptr<const ImageSet> test;      ///< null if there is none
  int given_validation = 0;                  ///< how many those are
  std::vector<int> originals;                ///< for each of `training`, the first image with the same pixels
  Audit audit;

  int classes() const { return static_cast<int>(class_names.size()); }
};

/// `path` is the set's folder, an archive or a training file. The training set holds at least two classes,
/// and the test set has its shape and no other labels. Throws BadInput, naming the file, the cause and the
/// remedy, or OutOfMemory.
DataSet load_data_set(const std::filesystem::path& path, const LoadOptions& options = {},
                      const Progress& progress = {});

/// 16 hexadecimal digits that change with the shape, a pixel, a label or the order. Not cryptographic.
std::string fingerprint(const ImageSet& images);

/// Uniform noise with uniform labels, for benchmarks.
ImageSet random_images(ImageShape shape, int count, int classes, std::uint64_t seed);

/// The mean and deviation of each channel of `count` images. A constant channel gets deviation 1.
Normalisation normalisation_of(const PixelSums& sums, ImageShape shape, int count);

}  // namespace brood
