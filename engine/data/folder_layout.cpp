#include "engine/data/folder_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/data/image_tree.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

Part Parts::*part_mentioned(std::string_view name) { return mention_in(name).part; }

/// Such as training_set beside test_set, which would make a fine classifier of the wrong thing. Among other
/// classes, train and valid are ordinary words.
void refuse_parts_as_classes(const PartFiles& found) {
  std::set<std::string> classes;
  for (const int label : std::set(found.labels.begin(), found.labels.end()))
    classes.insert(found.classes[label]);
  std::map<std::string, std::string> training_by_subject;
  for (const std::string& name : classes) {
    if (part_mentioned(name) == &Parts::training) training_by_subject[mention_in(name).subject] = name;
  }
  for (const std::string& name : classes) {
    const auto [part, subject] = mention_in(name);
    const auto twin = training_by_subject.find(subject);
    if (part == nullptr || part == &Parts::training || twin == training_by_subject.end()) continue;
    if (part_named(name) == &Parts::validation && classes.size() > 2) continue;
    refuse_data(
        found.folder,
        fmt::format("{0} and {1} seem to be parts of the data, with images in no class's folder; arrange "
                    "them as {0}/CLASS/IMAGE, or rename the two if they are classes",
                    twin->second, name));
  }
}

class Finder {
 public:
  explicit Finder(const DataFolder& top) : top_(top) {}

  FolderLayout find() && {
    skip(images_in(top_.tree, top_.path, top_), "it is in no class's folder");
    std::set<std::string> others = top_.folders;
    layout_.training = claim(&Parts::training, others);
    layout_.validation = claim(&Parts::validation, others);
    layout_.test = claim(&Parts::test, others);
    if (layout_.training.folder.empty()) {
      take_as_classes(others);
    } else {
      for (const std::string& name : others) {
        skip(images_under(top_.tree, top_.path / name), part_named(name) != nullptr
                                                            ? "it is in no class's folder"
                                                            : "it is outside train, val and test");
      }
    }
    return std::move(layout_);
  }

 private:
  void skip(const std::vector<fs::path>& files, const char* cause) {
    for (const fs::path& file : files) layout_.strays.push_back({top_.name_of(file), cause});
  }

  bool holds_classes(const fs::path& folder) const {
    const Listing listing = top_.tree.list(folder);
    return listing.folders.size() > (images_in(top_.tree, folder, listing).empty() ? 0 : 1);
  }

  bool is_training_class(const std::string& name) const {
    return layout_.training.folder.empty() ? top_.folders.contains(name)
                                           : std::ranges::binary_search(layout_.training.classes, name);
  }

  /// Where a part's classes would be: in its folder, or in a single folder that wraps them.
  fs::path unwrapped(const std::string& name, bool is_training) const {
    fs::path folder = top_.path / name;
    const Listing listing = top_.tree.list(folder);
    if (listing.folders.size() != 1) return folder;
    const std::string& inner = *listing.folders.begin();
    if (!is_training && is_training_class(inner)) return folder;
    return holds_classes(folder) && (inner == name || holds_classes(folder / inner)) ? folder / inner
                                                                                     : folder;
  }

  /// A class may be called test or train_station, and have folders of its own, so a name is never enough.
  bool is_part(const std::string& name, const fs::path& folder) const {
    if (!holds_classes(folder)) return false;
    if (part_named(name) != nullptr) return true;
    const Listing listing = top_.tree.list(folder);
    if (!images_in(top_.tree, folder, listing).empty()) return false;
    const std::set<std::string>& classes = listing.folders;
    if (part_mentioned(name) != &Parts::training)
      return std::ranges::any_of(classes, [&](const std::string& one) { return is_training_class(one); });
    return classes.size() > 1 && std::ranges::any_of(top_.folders, [&](const std::string& other) {
             return other != name && part_mentioned(other) != nullptr;
           });
  }

  /// Takes the part's folder, if there is one, out of `unclaimed`. An exact name goes before a mention.
  PartFiles claim(Part Parts::*part, std::set<std::string>& unclaimed) {
    for (const auto meaning : {part_named, part_mentioned}) {
      std::string found;
      fs::path folder;
      for (const std::string& name : unclaimed) {
        if (meaning(name) != part) continue;
        const fs::path candidate = unwrapped(name, part == &Parts::training);
        if (!is_part(name, candidate)) continue;
        if (!found.empty()) {
          refuse_data(top_.path, fmt::format("the folders {} and {} mean the same; merge them or remove one",
                                             found, name));
        }
        found = name;
        folder = candidate;
      }
      if (found.empty()) continue;
      unclaimed.erase(found);
      const Listing listing = top_.tree.list(folder);
      skip(images_in(top_.tree, folder, listing), "it is in no class's folder");
      return find_classes(folder, listing.folders);
    }
    return {};
  }

  void take_as_classes(const std::set<std::string>& names) {
    const PartFiles& found = layout_.training = find_classes(top_.path, names);
    if (layout_.files() == 0) return;
    refuse_parts_as_classes(found);
    const auto is_a_part = [&](int label) { return part_named(found.classes[label]) != nullptr; };
    if (std::ranges::all_of(found.labels, is_a_part))
      refuse_data(top_.path, "it has no training images in class folders; arrange them as train/CLASS/IMAGE");
  }

  PartFiles find_classes(const fs::path& folder, const std::set<std::string>& classes) const {
    PartFiles part{folder, {classes.begin(), classes.end()}};
    for (int label = 0; label < std::ssize(classes); ++label) {
      std::ranges::move(images_under(top_.tree, folder / part.classes[label]),
                        std::back_inserter(part.files));
      part.labels.resize(part.files.size(), label);
    }
    return part;
  }

  const DataFolder& top_;
  FolderLayout layout_;
};

}  // namespace

FolderLayout find_layout(const DataFolder& top) { return Finder(top).find(); }

}  // namespace brood
