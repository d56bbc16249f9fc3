#include "ga/svm/nested_folds.h"

#include <algorithm>
#include <set>

#include "engine/hash.h"
#include "engine/table/folds.h"
#include "ga/svm/cross_validator.h"
#include "ga/svm/final_model.h"
#include "ga/svm/run_record.h"
#include "ga/svm/search.h"

namespace brood {
namespace {

svm::Setting best_setting(SearchProblem& problem, const SvmSettings& settings, Device& device,
                          const OnProgress& on_progress) {
  const SvmSpace space(settings.genes, problem.groups);
  CrossValidator validator(device, std::move(problem.set), settings, problem.originals);
  const auto evaluate = [&](Population& newborn) {
    validator.score(newborn, space, settings.balanced_fitness, [&](double done) {
      on_progress((newborn.front().generation + done) / planned_generations(settings));
    });
  };
  return space.decode(search_svm(settings, space, evaluate, [](const Generation&) {}).best.genome);
}

/// From the encoding to the trained model.
TableModel search_and_train(const SvmInputs& inputs, std::span<const int> rows, Device& device,
                            const OnProgress& on_progress) {
  SearchProblem problem = pose_search(inputs.data, rows, inputs.settings);
  const svm::Setting best = best_setting(problem, inputs.settings, device, on_progress);
  return train_table_model(device, inputs.data, rows, problem.encoding, best, inputs.settings,
                           [&](double /*done*/) { on_progress(1); })
      .model;
}

}  // namespace

std::vector<Confusion> nested_confusion(const SvmInputs& inputs, Device& device, RunStore& store,
                                        RunClock& clock, Reporter& reporter) {
  const LabelledTable& data = inputs.data;
  const std::vector<int>& originals = inputs.division.originals;
  const int count = std::min(inputs.settings.outer_folds,
                             static_cast<int>(std::set(originals.begin(), originals.end()).size()));
  const std::vector<int> folds =
      stratified_folds(data.labels_in(data.rows), count, hash_text("outer", inputs.settings.seed), originals);
  std::vector<int> labels;
  std::vector<int> predictions;
  for (int fold = 0; fold < count; ++fold) {
    Split outer;
    for (int index = 0; index < std::ssize(folds); ++index) {
      if (folds[index] != fold) outer.training.push_back(data.rows[index]);
      if (folds[index] == fold && originals[index] == index) outer.validation.push_back(data.rows[index]);
    }
    if (!stored_outer_fold(store, fold)) {
      const TableModel model = search_and_train(inputs, outer.training, device, [&](double done) {
        reporter.progress("estimating", (fold + done) / count);
      });
      store_outer_fold(store, fold, predict_rows(model, data.table, outer.validation));
      clock.charge("estimate");
    }
    std::ranges::copy(data.labels_in(outer.validation), std::back_inserter(labels));
    std::ranges::copy(stored_outer_fold(store, fold).value(), std::back_inserter(predictions));
  }
  return confusion_of(labels, predictions);
}

}  // namespace brood
