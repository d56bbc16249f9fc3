#include <algorithm>

#include "apps/input/pareto_option.h"
#include "apps/output/output.h"
#include "apps/output/svm_output.h"
#include "ga/compare/record.h"

namespace brood {
namespace {

Table network_history(RunStore& store, const Arguments& arguments) {
  // No training times, so that runs with the same seed have the same history.
  Table table{{"generation", "genome", "status", "fitness", "accuracy", "loss", "parameters", "flops",
               "latency", "parent", "mate", "mutation", "cause", "round"}};
  const auto add = [&](const Individual& one, std::int64_t last_column) {
    const Score& score = one.score;
    table.rows.push_back({one.generation, one.genome, to_string(score.status), score.fitness, score.accuracy,
                          score.loss, score.parameters, score.flops, score.latency, one.parent, one.mate,
                          one.mutation, score.cause, last_column});
  };
  if (arguments.has("--pareto")) {
    table.columns.back() = "member";
    for (const Individual& one : given_front(arguments, store)) add(one, std::ssize(table.rows) + 1);
  } else {
    const Population born = store.history(arguments.has("--repeats"));
    for (const Individual& one : born) add(one, 0);
    std::int64_t number = 0;
    for (const Round& round : store.rounds()) {
      ++number;
      for (const Individual& entrant : round.entrants) {
        const auto birth = std::ranges::find(born, entrant.genome, &Individual::genome);
        Individual one = birth != born.end() ? *birth : entrant;
        one.score = entrant.score;
        add(one, number);
      }
    }
  }
  return table;
}

void run(const Arguments& arguments) {
  RunStore store(arguments.text("DIR"));
  if (is_comparison(store.fact("kind")))
    throw BadInput("a comparison has many searches; its replications.csv has their generations");
  const bool is_svm = store.fact("kind") == "svm";
  if (is_svm && arguments.has("--pareto")) throw BadInput("--pareto is for a search of networks");
  const Table table =
      is_svm ? svm_history(store, arguments.has("--repeats")) : network_history(store, arguments);
  if (arguments.has("--json")) {
    print({{"history", table}}, arguments);
  } else {
    print_csv(table);
  }
}

}  // namespace

Command history_command() {
  return {"history",
          "Print every evaluation of a search as CSV, also while it runs",
          "brood history runs/cifar > history.csv\nbrood history runs/cifar --pareto parameters",
          {{"DIR", "", "the run's folder", true},
           {"--repeats", "", "also list the later births of a genome"},
           {"--pareto", "COST",
            "list only the Pareto front of accuracy against flops, parameters or latency [list all]"}},
          run};
}

}  // namespace brood
