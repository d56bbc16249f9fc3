#include "apps/listed_evaluation.h"
#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "ga/store/sitting.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const Stopwatch stopwatch;
  const Population evaluated =
      with_console([&](Reporter& reporter) { return evaluate_listed(arguments, reporter).scored; });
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
          "brood evaluate fashion-mnist --genomes genomes.txt --epochs 2", listed_evaluation_options(), run};
}

}  // namespace brood
