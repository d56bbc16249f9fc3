#include <map>

#include "apps/genome_list.h"
#include "apps/options.h"
#include "apps/output.h"
#include "apps/progress.h"
#include "ga/plan.h"
#include "ga/population_trainer.h"
#include "ga/preparation.h"
#include "ga/ranks.h"

namespace brood {
namespace {

using Scores = std::map<std::string, Score>;

/// Each genome trained as a winner would be, but without the validation images, on which it is scored.
Scores train_in_full(const std::vector<std::string>& genomes, Settings settings, const DataSet& data,
                     const Hardware& hardware, Reporter& reporter) {
  const Problem problem = problem_of(settings, data, hardware);
  settings.split.validation_limit = 0;
  settings.split.seed = ++settings.seed;
  const Split split = split_for_evaluation(settings, data, reporter);
  Device& device = hardware.first();
  const ResidentData resident(device, data.classes(),
                              std::make_shared<const ImageSet>(subset(*data.training, split.training)),
                              std::make_shared<const ImageSet>(subset(*data.training, split.validation)));
  const std::unique_ptr<Lane> lane = device.make_lane(Sharing::alone);
  Scores scores;
  for (const std::string& genome : genomes) {
    TrainingTask task{.architecture = parse_architecture(genome), .seed = settings.seed};
    task.recipe =
        settings.final_recipe(final_epochs(settings, problem, work_per_image(task.architecture, problem)),
                              resident.data().training.count, problem.image);
    const auto progress = [&](double done) {
      reporter.progress("training",
                        (static_cast<double>(scores.size()) + done) / static_cast<double>(genomes.size()));
    };
    const Outcome outcome =
        train(*lane, device.target(Sharing::alone), task, resident.data(), {.on_progress = progress});
    scores[genome].seconds = outcome.seconds;
    if (outcome.status == Status::ok) scores[genome].accuracy = outcome.accuracies.front();
  }
  return scores;
}

void run(const Arguments& arguments) {
  auto reporter = std::make_unique<ConsoleReporter>();
  const SettingValues given = given_settings(arguments);
  const Hardware hardware = given_hardware(arguments);
  const DataSet data = load_and_report(arguments.text("DATA"), given, hardware, *reporter);
  const std::vector<std::string> genomes =
      read_genome_list(arguments.text("--genomes"), data.training->shape);
  const Settings settings = planned_settings(given, data, hardware);
  share_rules(hardware);

  Scores brief;
  PopulationTrainer(hardware, data, split_for_evaluation(settings, data, *reporter), settings)
      .train(
          genomes, [&](const std::string& genome, const Score& score) { brief[genome] = score; },
          [&](double done) { reporter->progress("evaluating", done); });
  const Scores full = train_in_full(genomes, settings, data, hardware, *reporter);
  reporter.reset();

  Table results{
      {"genome", "work_per_image", "fitness", "accuracy", "loss", "final_accuracy", "final_seconds"}};
  std::map<std::string, std::vector<double>> signals;
  std::vector<double> finals;
  for (const auto& [genome, score] : brief) {
    const Score& last = full.at(genome);
    results.rows.push_back(
        {genome,
         std::optional(work_per_image(parse_architecture(genome), problem_of(settings, data, hardware))),
         score.fitness, score.accuracy, score.loss, last.accuracy, std::optional(last.seconds)});
    if (!score.fitness || !last.accuracy) continue;
    signals["fitness"].push_back(score.fitness.value());
    signals["accuracy"].push_back(score.accuracy.value());
    signals["low loss"].push_back(-score.loss.value());
    finals.push_back(last.accuracy.value());
  }
  Table correlations{{"signal", "spearman"}};
  for (const auto& [name, values] : signals)
    correlations.rows.push_back({name, rank_correlation(values, finals)});
  print({{"results", results}, {"correlations", correlations}}, arguments);
}

}  // namespace

Command bench_ranking_command() {
  return {"bench ranking", "Measure how well a search's short trainings rank networks for the final training",
          "brood bench ranking cifar-10-batches-bin --genomes genomes.txt --work 10T",
          with_settings({data_option(), genomes_option(), device_option(), lanes_option()},
                        {Topic::general, Topic::training, Topic::evaluation}),
          run};
}

}  // namespace brood
