#include "engine/data/split.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <queue>

#include "engine/hash.h"
#include "kernels/errors.h"
#include "kernels/random.h"

namespace brood {
namespace {

/// One class's images, in a random order.
using Members = std::vector<int>;

std::vector<Members> shuffled_classes(std::span<const std::int32_t> labels, int classes, std::uint64_t seed) {
  const std::uint64_t key = hash_text("split", seed);
  std::vector<Members> members(classes);
  for (int image = 0; image < std::ssize(labels); ++image) {
    Members& own = members.at(labels[image]);
    own.push_back(image);
    std::swap(own.back(), own[random_below(random_bits(key, image), static_cast<int>(own.size()))]);
  }
  return members;
}

/// Shares `total` places among the classes by their sizes (Sainte-Laguë's method). Each keeps `spare` images
/// back and, if it has more than that, gets at least one place.
std::vector<int> apportion(const std::vector<Members>& classes, std::int64_t total, int spare) {
  std::vector<int> places(classes.size());
  const auto weaker_claim = [&](std::size_t a, std::size_t b) {
    const std::int64_t claim_a = std::ssize(classes[a]) * (2 * std::int64_t{places[b]} + 1);
    const std::int64_t claim_b = std::ssize(classes[b]) * (2 * std::int64_t{places[a]} + 1);
    return claim_a != claim_b ? claim_a < claim_b : a > b;
  };
  std::priority_queue<std::size_t, std::vector<std::size_t>, decltype(weaker_claim)> claims(weaker_claim);
  const auto has_room = [&](std::size_t label) { return places[label] + spare < std::ssize(classes[label]); };
  const auto give_place = [&](std::size_t label) {
    ++places[label];
    --total;
    if (has_room(label)) claims.push(label);
  };
  for (std::size_t label = 0; label < classes.size(); ++label) {
    if (has_room(label)) give_place(label);
  }
  while (total > 0 && !claims.empty()) {
    const std::size_t label = claims.top();
    claims.pop();
    give_place(label);
  }
  return places;
}

/// Removes the given number of images from each class, and returns them in ascending order.
std::vector<int> take(std::vector<Members>& classes, const std::vector<int>& places) {
  std::vector<int> taken;
  for (std::size_t label = 0; label < classes.size(); ++label) {
    Members& members = classes[label];
    taken.insert(taken.end(), members.end() - places[label], members.end());
    members.resize(members.size() - places[label]);
  }
  std::ranges::sort(taken);
  return taken;
}

/// What may be held out: the first of each group of copies that agree on their label and lie within `labels`.
std::vector<Members> candidates_among(std::vector<Members> classes, std::span<const std::int32_t> labels,
                                      std::span<const int> originals) {
  std::vector<bool> barred(std::max(labels.size(), originals.size()));
  for (int image = 0; image < std::ssize(originals); ++image) {
    const int original = originals[image];
    if (original == image) continue;
    barred[image] = true;
    if (image >= std::ssize(labels) || labels[image] != labels[original]) barred[original] = true;
  }
  for (Members& members : classes) std::erase_if(members, [&](int image) { return barred[image]; });
  return classes;
}

std::vector<int> with_copies(const std::vector<int>& chosen, std::span<const int> originals) {
  if (originals.empty()) return chosen;
  std::vector<int> images;
  for (int image = 0; image < std::ssize(originals); ++image) {
    if (std::ranges::binary_search(chosen, originals[image])) images.push_back(image);
  }
  return images;
}

std::int64_t size_of(const std::vector<Members>& classes) {
  std::int64_t size = 0;
  for (const Members& members : classes) size += std::ssize(members);
  return size;
}

std::int64_t share_of(const std::vector<Members>& classes, double share) {
  return std::llround(share * static_cast<double>(size_of(classes)));
}

std::int64_t limited(std::int64_t count, int limit) { return limit > 0 && limit < count ? limit : count; }

/// Images from `first_given` on are the data's own validation part.
Split draw_validation(std::vector<Members> candidates, const SplitOptions& options, int first_given) {
  std::vector<Members> given = candidates;
  for (Members& members : given) std::erase_if(members, [&](int image) { return image < first_given; });
  const bool drawn = size_of(given) == 0;
  if (!drawn) candidates = std::move(given);
  const std::int64_t wanted = share_of(candidates, drawn ? options.validation_share : 1);
  const std::vector<int> places =
      apportion(candidates, limited(wanted, options.validation_limit), drawn ? 1 : 0);
  Split split{.validation = take(candidates, places)};
  if (split.validation.empty())
    throw BadInput("no class has two different images, so none can be held out for validation; add images");
  for (int label = 0; label < std::ssize(places); ++label) {
    if (places[label] == 0) split.unvalidated_classes.push_back(label);
  }
  return split;
}

void check_options(const SplitOptions& options, const std::vector<Members>& classes) {
  if (!(options.validation_share >= 0 && options.validation_share < 1)) {
    throw BadInput(
        fmt::format("the validation share must be at least 0 and below 1, not {}", options.validation_share));
  }
  if (options.train_limit < 0 || options.validation_limit < 0)
    throw BadInput("a limit on images cannot be negative");
  const auto present = std::ssize(classes) - std::ranges::count_if(classes, &Members::empty);
  if (options.train_limit > 0 && options.train_limit < present) {
    throw BadInput(fmt::format("a training limit of {} would leave out some of the {} classes; raise it",
                               options.train_limit, present));
  }
}

}  // namespace

Split split_stratified(std::span<const std::int32_t> labels, int classes, const SplitOptions& options,
                       std::span<const int> originals, int given_validation) {
  std::vector<Members> members = shuffled_classes(labels, classes, options.seed);
  check_options(options, members);
  Split split;
  if (options.validation_share > 0) {
    const int first_given = static_cast<int>(labels.size()) - given_validation;
    split = draw_validation(candidates_among(members, labels, originals), options, first_given);
    split.validation = with_copies(split.validation, originals);
    const auto held_out = [&](int image) {
      return image >= first_given || std::ranges::binary_search(split.validation, image);
    };
    for (Members& own : members) std::erase_if(own, held_out);
  }
  split.training = take(members, apportion(members, limited(std::ssize(labels), options.train_limit), 0));
  return split;
}

std::vector<int> draw_test(std::span<const std::int32_t> labels, int classes, std::span<const int> originals,
                           double share) {
  if (!(share >= 0 && share < 1))
    throw BadInput(fmt::format("the test share must be at least 0 and below 1, not {}", share));
  if (share == 0) return {};
  std::vector<Members> candidates =
      candidates_among(shuffled_classes(labels, classes, hash_text("test")), labels, originals);
  return with_copies(take(candidates, apportion(candidates, share_of(candidates, share), 2)), originals);
}

ImageSet subset(const ImageSet& images, std::span<const int> indices) {
  const std::int64_t values = images.shape.values();
  ImageSet part{images.shape};
  part.pixels.reserve(indices.size() * values);
  for (const int index : indices) {
    part.labels.push_back(images.labels.at(index));
    const auto first = images.pixels.begin() + index * values;
    part.pixels.insert(part.pixels.end(), first, first + values);
  }
  return part;
}

}  // namespace brood
