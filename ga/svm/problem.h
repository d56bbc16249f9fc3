// A table, made ready for the solver.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "engine/data/split.h"
#include "engine/table/table_model.h"
#include "ga/svm/settings.h"

namespace brood {

struct LabelledTable {
  DataTable table;
  int label = 0;  ///< the column
  Classes classes;
  std::vector<int> labels;  ///< of every row
  std::vector<int> rows;    ///< those that have one

  std::vector<int> labels_in(std::span<const int> some_rows) const;
  std::vector<int> class_sizes(std::span<const int> some_rows) const;
  /// See `find_originals`.
  std::vector<int> originals_in(std::span<const int> some_rows, const Encoding& encoding) const;
};

/// These throw BadInput.
LabelledTable read_training_table(const std::filesystem::path& path, const SvmSettings& settings);
/// Its classes are those of `training`, followed by any others that it has.
LabelledTable read_test_table(const std::filesystem::path& path, const LabelledTable& training,
                              const Encoding& encoding, const SvmSettings& settings);

struct Division {
  std::vector<int> originals;  ///< `originals_in` for all the labelled rows
  Split split;                 ///< of those, with the held-out ones as `validation`. Copies stay together
  std::vector<int> tested;     ///< the held-out rows that are not copies
};

/// With outer folds, nothing is held out.
Division divide_rows(const LabelledTable& data, const SvmSettings& settings);

svm::TrainingSet training_set(const LabelledTable& data, std::span<const int> rows, const Encoding& encoding,
                              const ClassWeights& weights);

/// What a search cross-validates on.
struct SearchProblem {
  Encoding encoding;           ///< of all the rows that the search may see
  svm::TrainingSet set;        ///< of those, or of a sample if they are more than `search_rows`
  std::vector<int> originals;  ///< within the set
  std::vector<FeatureGroup> groups;
};

SearchProblem pose_search(const LabelledTable& data, std::span<const int> rows, const SvmSettings& settings);

}  // namespace brood
