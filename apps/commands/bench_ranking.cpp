#include <map>

#include "apps/listed_evaluation.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "ga/network/final_training.h"
#include "ga/network/preparation.h"
#include "ga/statistics/ranks.h"

namespace brood {
namespace {

using Scores = std::map<std::string, Score>;

/// Each genome trained as a winner would be, but without the validation images, on which it is scored.
Scores train_in_full(Scores scores, const ListedEvaluation& listed, Reporter& reporter) {
  const DataSet& data = listed.data;
  Settings settings = listed.settings;
  const Problem problem = problem_of(settings, data, listed.hardware);
  settings.split.validation_limit = 0;
  settings.split.seed = ++settings.seed;
  const Split split = split_for_evaluation(settings, data, reporter);
  const auto validation = std::make_shared<const ImageSet>(subset(*data.training, split.validation));
  Device& device = listed.hardware.first();
  const ResidentData resident(device, data.classes(),
                              std::make_shared<const ImageSet>(subset(*data.training, split.training)),
                              validation, settings.balanced);
  const Target target = device.target(Sharing::alone);
  const std::unique_ptr<Lane> lane = device.make_lane(Sharing::alone);
  int trained = 0;
  const auto progress = [&](double done) {
    reporter.progress("training", (trained + done) / static_cast<double>(scores.size()));
  };
  for (auto& [genome, score] : scores) {
    const Outcome outcome = train(*lane, target, final_task(genome, settings, problem, resident, target),
                                  resident.data(), {.on_progress = progress});
    score = {.seconds = outcome.seconds};
    if (outcome.status == Status::ok)
      score.accuracy = accuracy_of(outcome, validation->labels, settings.balanced);
    ++trained;
  }
  return scores;
}

Result measure_ranking(const Arguments& arguments, Reporter& reporter) {
  const ListedEvaluation listed = evaluate_listed(arguments, reporter);
  const Problem problem = problem_of(listed.settings, listed.data, listed.hardware);
  Scores brief;
  for (const Individual& one : listed.scored) brief[one.genome] = one.score;
  const Scores full = train_in_full(brief, listed, reporter);

  Table results{
      {"genome", "work_per_image", "fitness", "accuracy", "loss", "final_accuracy", "final_seconds"}};
  std::map<std::string, std::vector<double>> signals;
  std::vector<double> finals;
  for (const auto& [genome, score] : brief) {
    const Score& last = full.at(genome);
    results.rows.push_back({genome, std::optional(work_per_image(parse_architecture(genome), problem)),
                            score.fitness, score.accuracy, score.loss, last.accuracy,
                            std::optional(last.seconds)});
    if (!score.fitness || !last.accuracy) continue;
    signals["fitness"].push_back(score.fitness.value());
    signals["accuracy"].push_back(score.accuracy.value());
    signals["low loss"].push_back(-score.loss.value());
    finals.push_back(last.accuracy.value());
  }
  Table correlations{{"signal", "spearman"}};
  for (const auto& [name, values] : signals)
    correlations.rows.push_back({name, rank_correlation(values, finals)});
  return {{"results", results}, {"correlations", correlations}};
}

void run(const Arguments& arguments) {
  print(with_console([&](Reporter& reporter) { return measure_ranking(arguments, reporter); }), arguments);
}

}  // namespace

Command bench_ranking_command() {
  return {"bench ranking", "Measure how well a search's short trainings rank networks for the final training",
          "brood bench ranking cifar-10-batches-bin --genomes genomes.txt --work 10T",
          listed_evaluation_options(), run};
}

}  // namespace brood
