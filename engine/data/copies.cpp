#include <algorithm>
#include <map>
#include <unordered_map>

#include "engine/data/audit.h"
#include "engine/data/host.h"
#include "engine/data/parts.h"
#include "engine/hash.h"

namespace brood {
namespace {

/// The images of all parts, numbered in the order training, validation, test.
class AllImages {
 public:
  struct Image {
    const Part* part;
    int index;

    int label() const { return part->labels[index]; }
    std::span<const std::uint8_t> pixels() const {
      return std::span(part->pixels).subspan(index * part->shape.values(), part->shape.values());
    }
  };

  explicit AllImages(const Parts& parts) : parts_(parts) {}

  int count() const { return parts_.training.count() + parts_.validation.count() + parts_.test.count(); }

  Image operator[](int number) const {
    for (const Part* part : {&parts_.training, &parts_.validation}) {
      if (number < part->count()) return {part, number};
      number -= part->count();
    }
    return {&parts_.test, number};
  }

  std::string name(int number) const {
    const auto [part, index] = (*this)[number];
    return part->name(index, part == &parts_.training ? "training"
                             : part == &parts_.test   ? "test"
                                                      : "validation");
  }

 private:
  const Parts& parts_;
};

std::vector<int> first_copies(const AllImages& images) {
  std::vector<std::uint64_t> hashes(images.count());
  run_on_all_cores(images.count(), [&](std::int64_t image) {
    hashes[image] = hash_bytes(std::as_bytes(images[static_cast<int>(image)].pixels()));
  });
  std::unordered_map<std::uint64_t, int> first_with_hash(images.count());
  std::vector<int> originals(images.count());
  for (int image = 0; image < images.count(); ++image) {
    const int first = first_with_hash.try_emplace(hashes[image], image).first->second;
    const bool copy = first != image && std::ranges::equal(images[first].pixels(), images[image].pixels());
    originals[image] = copy ? first : image;
  }
  return originals;
}

void record(Copies& copies, const std::vector<int>& group, const AllImages& images) {
  constexpr std::size_t most_groups = 100;
  constexpr std::size_t most_names = 10;
  ++copies.groups;
  if (copies.examples.size() == most_groups) return;
  std::vector<std::string>& names = copies.examples.emplace_back();
  // The last one shows a leak, and usually a conflict, since the images are in order of part and of class.
  for (std::size_t member = 0; member + 1 < std::min(group.size(), most_names); ++member)
    names.push_back(images.name(group[member]));
  names.push_back(images.name(group.back()));
}

}  // namespace

std::vector<int> find_copies(const Parts& parts, Audit& audit) {
  const AllImages images(parts);
  std::vector<int> originals = first_copies(images);
  std::map<int, std::vector<int>> groups;
  for (int image = 0; image < images.count(); ++image) {
    const int original = originals[image];
    if (original != image) groups.try_emplace(original, 1, original).first->second.push_back(image);
  }
  for (const auto& entry : groups) {
    const std::vector<int>& group = entry.second;
    const auto reaches = [&](const Part& part) {
      return std::ranges::any_of(group, [&](int image) { return images[image].part == &part; });
    };
    const auto disagrees = [&](int image) { return images[image].label() != images[group.front()].label(); };
    record(audit.duplicates, group, images);
    if (std::ranges::any_of(group, disagrees)) record(audit.conflicts, group, images);
    if (reaches(parts.training) && reaches(parts.validation)) record(audit.validation_leaks, group, images);
    if (reaches(parts.test) && images[group.front()].part != &parts.test)
      record(audit.test_leaks, group, images);
  }
  originals.resize(parts.training.count() + parts.validation.count());
  return originals;
}

}  // namespace brood
