#include "ga/svm/cross_validator.h"

#include <algorithm>

#include "engine/table/folds.h"

namespace brood {

Score score_of(const CrossValidation& validation, bool balanced_fitness) {
  const svm::Effort& effort = validation.effort;
  Score score{.parameters = validation.features, .flops = effort.iterations, .seconds = effort.seconds};
  if (effort.status == svm::Status::overflow) {
    score.cause = "its kernel values overflow";
    return score;
  }
  score.status = effort.status == svm::Status::ok ? Status::ok : Status::not_converged;
  if (score.status != Status::ok) score.cause = "a solve reached the iteration cap";
  score.accuracy = accuracy_of(validation.confusion);
  score.fitness = balanced_fitness ? balanced_accuracy(validation.confusion) : score.accuracy;
  return score;
}

CrossValidator::CrossValidator(Device& device, svm::TrainingSet set, const SvmSettings& settings,
                               std::span<const int> originals)
    : labels_(set.labels),
      features_(set.features.columns),
      folds_(stratified_folds(labels_, settings.folds, settings.seed, originals)),
      solver_(device, std::move(set), settings.solver) {}

void CrossValidator::validate(std::span<const svm::Setting> settings,
                              const std::function<void(int, const CrossValidation&)>& on_result,
                              const OnProgress& on_progress) {
  std::vector<svm::Setting> fresh;
  std::map<svm::Setting, std::vector<int>> waiting;
  for (int index = 0; index < std::ssize(settings); ++index) {
    if (const auto found = known_.find(settings[index]); found != known_.end()) {
      on_result(index, found->second);
      continue;
    }
    if (!waiting.contains(settings[index])) fresh.push_back(settings[index]);
    waiting[settings[index]].push_back(index);
  }
  if (fresh.empty()) return;

  svm::Observer observer;
  observer.proceed = [&](double done) {
    on_progress(done);
    return true;
  };
  observer.validated = [&](int solved, const svm::Validation& validation) {
    const svm::Setting& setting = fresh[solved];
    const CrossValidation& result =
        known_[setting] = {validation.effort, confusion_of(labels_, validation.predictions),
                           features_ - static_cast<int>(std::ranges::count(setting.mask, 0))};
    for (const int index : waiting.at(setting)) on_result(index, result);
  };
  solver_.cross_validate(fresh, folds_, observer);
}

CrossValidation CrossValidator::validate(const svm::Setting& setting) {
  validate(std::span(&setting, 1), [](int, const CrossValidation&) {});
  return known_.at(setting);
}

void CrossValidator::score(std::vector<std::string> genomes, const SvmSpace& space, bool balanced_fitness,
                           const OnScore& on_score, const OnProgress& on_progress) {
  std::ranges::sort(genomes);
  genomes.erase(std::unique(genomes.begin(), genomes.end()), genomes.end());
  std::vector<svm::Setting> settings(genomes.size());
  std::ranges::transform(genomes, settings.begin(),
                         [&](const std::string& genome) { return space.decode(genome); });
  validate(
      settings,
      [&](int index, const CrossValidation& result) {
        on_score(genomes[index], score_of(result, balanced_fitness));
      },
      on_progress);
}

void CrossValidator::score(Population& population, const SvmSpace& space, bool balanced_fitness,
                           const OnProgress& on_progress) {
  std::vector<svm::Setting> settings(population.size());
  std::ranges::transform(population, settings.begin(),
                         [&](const Individual& one) { return space.decode(one.genome); });
  validate(
      settings,
      [&](int index, const CrossValidation& result) {
        population[index].score = score_of(result, balanced_fitness);
      },
      on_progress);
}

}  // namespace brood
