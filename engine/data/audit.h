// What a user should know about a data set before training on it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/architecture.h"

namespace brood {

struct SkippedFile {
  std::string file;
  std::string cause;
};

struct ClassCount {
  std::string name;
  int training = 0;
  int validation = 0;  ///< of the data's own validation part
  int test = 0;
};

/// Groups of images with the same pixels.
struct Copies {
  int groups = 0;
  std::vector<std::vector<std::string>> examples;  ///< the first names in the first groups
};

enum class TestSource : std::uint8_t { given, held_out, none };

struct Audit {
  std::string format;
  ImageShape image;
  std::vector<ClassCount> classes;
  std::vector<std::string> empty_classes;  ///< folders with no usable image, which are not classes
  TestSource test = TestSource::none;
  std::vector<std::string> held_out;  ///< names, in the test set's order
  std::vector<SkippedFile> skipped;
  bool lost_bands = false;  ///< training files have some that are neither colour nor transparency
  Copies duplicates;
  Copies conflicts;         ///< under more than one label
  Copies validation_leaks;  ///< in both the training and the validation part
  Copies test_leaks;        ///< in both the test part and another
};

struct Parts;

/// Fills in the audit's groups of copies. Returns for each training image, and then each validation image,
/// the index of the first one with the same pixels.
std::vector<int> find_copies(const Parts& parts, Audit& audit);

/// A short account in lines for people: the sizes first, then whatever deserves a look.
std::vector<std::string> findings_of(const Audit& audit);

/// As a run stores it: see docs/data.md.
std::string to_json(const Audit& audit);

}  // namespace brood
