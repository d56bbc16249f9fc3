#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ga/svm/problem.h"

namespace brood {

/// All of a run that follows from its files and settings. Whatever can be refused is refused in making it.
struct SvmInputs {
  /// `test_table` is empty for none.
  SvmInputs(const std::filesystem::path& table, const std::filesystem::path& test_table,
            const SettingValues& values, int threads);

  std::string fingerprints() const;

  SvmSettings settings;
  LabelledTable data;
  std::optional<LabelledTable> test;  ///< its `rows` are without copies of training rows
  Division division;
  SearchProblem problem;
  std::vector<std::string> summary;
};

}  // namespace brood
