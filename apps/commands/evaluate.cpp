#include "apps/genome_list.h"
#include "apps/options.h"
#include "apps/output.h"
#include "apps/progress.h"
#include "ga/population_trainer.h"
#include "ga/preparation.h"

namespace brood {
namespace {

Population evaluate_listed(const Arguments& arguments) {
  ConsoleReporter reporter;
  const SettingValues given = given_settings(arguments);
  const Hardware hardware = given_hardware(arguments);
  const DataSet data = load_and_report(arguments.text("DATA"), given, hardware, reporter);
  const std::vector<std::string> genomes =
      read_genome_list(arguments.text("--genomes"), data.training->shape);
  const Settings settings = planned_settings(given, data, hardware);
  share_rules(hardware);

  std::map<std::string, Score> scores;
  PopulationTrainer(hardware, data, split_for_evaluation(settings, data, reporter), settings)
      .train(
          genomes, [&](const std::string& genome, const Score& score) { scores[genome] = score; },
          [&](double done) { reporter.progress("evaluating", done); });
  Population evaluated;
  for (const std::string& genome : genomes)
    evaluated.push_back({.genome = genome, .score = scores.at(genome)});
  return evaluated;
}

void run(const Arguments& arguments) {
  const Stopwatch stopwatch;
  const Population evaluated = evaluate_listed(arguments);
  Table table{{"genome", "status", "accuracy", "fitness", "loss", "parameters", "flops", "cause"}};
  for (const Individual& one : evaluated) {
    const Score& score = one.score;
    table.rows.push_back({one.genome, to_string(score.status), score.accuracy, score.fitness, score.loss,
                          score.parameters, score.flops, score.cause});
  }
  print({{"results", table}, {"seconds", stopwatch.seconds()}}, arguments);
  require_a_success(evaluated);
}

}  // namespace

Command evaluate_command() {
  return {"evaluate", "Train the listed genomes together, and give each one's validation accuracy",
          "brood evaluate fashion-mnist --genomes genomes.txt --epochs 2",
          with_settings({data_option(), genomes_option(), device_option(), lanes_option()},
                        {Topic::general, Topic::training, Topic::evaluation}),
          run};
}

}  // namespace brood
