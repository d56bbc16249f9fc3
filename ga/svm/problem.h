// A table, made ready for the solver.
#pragma once

#include <filesystem>
#include <span>
#include <string>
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
  /// See `find_originals`.
  std::vector<int> originals_in(std::span<const int> some_rows, const Encoding& encoding) const;
};

/// These throw BadInput.
LabelledTable read_training_table(const std::filesystem::path& path, const SvmSettings& settings);
/// Its classes are those of `training`, followed by any others that it has.
LabelledTable read_test_table(const std::filesystem::path& path, const LabelledTable& training,
                              const Encoding& encoding, const SvmSettings& settings);

/// `originals_in` for all the labelled rows.
std::vector<int> find_row_originals(const LabelledTable& data, const SvmSettings& settings);
/// The labelled rows, of which that share is held out as `validation`. Copies stay together.
Split hold_out(const LabelledTable& data, std::span<const int> originals, double share, std::uint64_t seed);

svm::TrainingSet training_set(const LabelledTable& data, std::span<const int> rows, const Encoding& encoding,
                              const ClassWeights& weights);

std::vector<FeatureGroup> feature_groups(const Encoding& encoding, const svm::Features& features);

/// What was taken as header, label and features, and what a user should know of the classes: a line each.
std::vector<std::string> summarise(const LabelledTable& data, const Encoding& encoding,
                                   const SvmSettings& settings);

}  // namespace brood
