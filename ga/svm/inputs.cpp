#include "ga/svm/inputs.h"

#include <fmt/format.h>

#include <set>

#include "engine/table/copies.h"
#include "ga/svm/summary.h"
#include "kernels/errors.h"

namespace brood {
namespace {

void summarise_rows(SvmInputs& inputs) {
  const std::vector<int>& originals = inputs.division.originals;
  const Split& split = inputs.division.split;
  std::vector<std::string>& lines = inputs.summary;
  if (const auto copies = originals.size() - std::set(originals.begin(), originals.end()).size(); copies > 0)
    lines.push_back(
        fmt::format("copies of other rows: {}; they stay with their originals in every split", copies));
  if (!split.validation.empty())
    lines.push_back(
        fmt::format("{} rows are held out from the search, for the estimate", split.validation.size()));
  if (const std::size_t sampled = inputs.problem.set.labels.size(); sampled < split.training.size()) {
    lines.push_back(fmt::format(
        "the search uses a sample of {} rows (--search-rows), and its winner is trained on all {}", sampled,
        split.training.size()));
  }
}

void read_test(SvmInputs& inputs, const std::filesystem::path& path) {
  const LabelledTable& data = inputs.data;
  const Encoding& encoding = inputs.problem.encoding;
  LabelledTable& test = inputs.test.emplace(read_test_table(path, data, encoding, inputs.settings));
  const std::size_t labelled = test.rows.size();
  std::vector<std::string> notes{fmt::format("{} rows with a label", labelled)};
  encode_in_batches(encoding, test.table, test.rows, &notes,
                    [](std::span<const int>, const svm::Features&) {});

  test.rows = without_copies(test.table, test.rows, data.table, encoding, data.rows, data.classes.size());
  if (test.rows.empty()) {
    throw BadInput(
        fmt::format("{}: all its rows are copies of rows in {}; test on other rows, or leave out --test",
                    test.table.source, data.table.source));
  }
  if (test.rows.size() < labelled)
    notes.push_back(
        fmt::format("copies of training rows, which are not tested on: {}", labelled - test.rows.size()));
  const std::vector others(test.classes.names.begin() + data.classes.size(), test.classes.names.end());
  if (!others.empty())
    notes.push_back("classes that training lacks, which count as mistakes: " + listed(others));
  for (const std::string& note : notes) inputs.summary.push_back("test table: " + note);
}

}  // namespace

SvmInputs::SvmInputs(const std::filesystem::path& table, const std::filesystem::path& test_table,
                     const SettingValues& values, int threads)
    : settings(svm_settings().parse(values)) {
  settings.solver.threads = threads;
  if (!test_table.empty() && settings.outer_folds > 0)
    throw BadInput("--test and --outer-folds are two ways to the same estimate; give one");
  if (!test_table.empty()) settings.holdout = 0;
  data = read_training_table(table, settings);
  division = divide_rows(data, settings);
  problem = pose_search(data, division.split.training, settings);
  summary = summarise(data, problem.encoding, settings);
  summarise_rows(*this);
  if (!test_table.empty()) read_test(*this, test_table);
}

std::string SvmInputs::fingerprints() const {
  return fmt::format("{:016x}-{:016x}", fingerprint(data.table), test ? fingerprint(test->table) : 0);
}

}  // namespace brood
