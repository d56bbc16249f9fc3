#include "apps/output/svm_output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/output/progress.h"
#include "apps/report/report.h"

namespace brood {
namespace {

template <class Item>
std::vector<Item> joined(std::initializer_list<std::vector<Item>> parts) {
  std::vector<Item> all;
  for (const std::vector<Item>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Result estimate_fields(const std::optional<Estimate>& estimate) {
  if (!estimate) return {{"test_accuracy", std::optional<double>()}};
  return {{"test_accuracy", estimate->accuracy},
          {"test_accuracy_low", estimate->interval.least},
          {"test_accuracy_high", estimate->interval.most},
          {"test_balanced_accuracy", estimate->balanced_accuracy},
          {"test_method", estimate->method},
          {"test_rows", estimate->rows}};
}

}  // namespace

std::vector<std::string> setting_columns() { return {"C", "gamma", "p", "degree", "r", "scale"}; }

std::vector<Cell> setting_cells(const svm::Setting& setting) {
  const svm::Kernel& kernel = setting.kernel;
  const auto when = [](bool used, const Cell& cell) { return used ? cell : std::optional<double>(); };
  return {setting.cost,
          when(kernel.mix > 0, kernel.gamma),
          kernel.mix,
          when(kernel.mix < 1, kernel.degree),
          when(kernel.mix < 1, kernel.offset),
          when(kernel.mix < 1, kernel.scale)};
}

void report_svm_run(const Arguments& arguments, const std::filesystem::path& folder,
                    const std::function<SvmResult(Reporter&)>& run) {
  const SvmResult ended = [&] {
    ConsoleReporter reporter;
    return run(reporter);
  }();
  RunStore store(folder);
  Result result{{"best", Table{setting_columns(), {setting_cells(ended.best)}, true}},
                {"genome", ended.genome},
                {"status", to_string(ended.status)},
                {"cv_accuracy", ended.cv_accuracy},
                {"cv_balanced_accuracy", ended.cv_balanced_accuracy}};
  if (!ended.switched_off.empty())
    result.push_back({"switched_off", fmt::format("{}", fmt::join(ended.switched_off, ", "))});
  print(joined<Field>({result,
                       estimate_fields(ended.estimate),
                       {{"features", ended.features},
                        {"support_vectors", ended.support_vectors},
                        {"generations", ended.generations},
                        {"evaluations", ended.evaluations},
                        {"seconds", store.seconds()},
                        {"model", store.model_path().string()},
                        {"report", write_report(folder).string()}}}),
        arguments);
}

Table svm_history(RunStore& store, bool repeats) {
  const SvmSpace space = stored_svm_space(store);
  Table table{joined<std::string>({{"generation", "genome", "status", "fitness", "accuracy"},
                                   setting_columns(),
                                   {"features", "iterations", "parent", "mate", "mutation", "cause"}})};
  for (const Individual& one : store.history(repeats)) {
    const Score& score = one.score;
    table.rows.push_back(
        joined<Cell>({{one.generation, one.genome, to_string(score.status), score.fitness, score.accuracy},
                      setting_cells(space.decode(one.genome)),
                      {score.parameters, score.flops, one.parent, one.mate, one.mutation, score.cause}}));
  }
  return table;
}

}  // namespace brood
