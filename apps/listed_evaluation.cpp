#include "apps/listed_evaluation.h"

#include "apps/input/genome_list.h"
#include "apps/input/options.h"
#include "ga/network/population_trainer.h"
#include "ga/network/preparation.h"

namespace brood {

std::vector<Option> listed_evaluation_options() {
  return with_settings({data_option(), genomes_option(), device_option(), lanes_option()},
                       {Topic::general, Topic::training, Topic::evaluation});
}

ListedEvaluation evaluate_listed(const Arguments& arguments, Reporter& reporter) {
  const SettingValues given = given_settings(arguments);
  ListedEvaluation listed{given_hardware(arguments)};
  auto& [hardware, data, settings, scored] = listed;
  const std::vector<std::string> genomes = read_genome_list(arguments.text("--genomes"));
  data = load_and_report(arguments.text("DATA"), given, hardware, reporter);
  for (const std::string& genome : genomes) validate(parse_architecture(genome), data.training->shape);
  settings = planned_settings(given, data, hardware);
  share_rules(hardware);

  std::map<std::string, Score> scores;
  PopulationTrainer(hardware, data, split_for_evaluation(settings, data, reporter), settings)
      .train(
          genomes, [&](const std::string& genome, const Score& score) { scores[genome] = score; },
          [&](double done) { reporter.progress("evaluating", done); });
  for (const std::string& genome : genomes) scored.push_back({.genome = genome, .score = scores.at(genome)});
  return listed;
}

}  // namespace brood
