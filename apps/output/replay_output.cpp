#include "apps/output/replay_output.h"

#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "apps/report/report.h"

namespace brood {

void report_tabulation(const Arguments& arguments, const std::filesystem::path& folder,
                       const std::function<Tabulation(Reporter&)>& run) {
  const Tabulation ended = with_console(run);
  print({{"genomes", ended.genomes},
         {"best_genome", ended.best.genome},
         {"best_accuracy", ended.best.score.accuracy},
         {"seconds", ended.seconds},
         {"table", ended.file.string()},
         {"report", write_report(folder).string()}},
        arguments);
}

void report_replay(const Arguments& arguments, const std::filesystem::path& folder,
                   const std::function<ReplayResult(Reporter&)>& run) {
  const ReplayResult ended = with_console(run);
  print({{"genome", ended.best.genome},
         {"validation_accuracy", ended.best.score.accuracy},
         {"test_accuracy", std::optional<double>()},
         {"rank", ended.rank},
         {"genomes", ended.genomes},
         {"parameters", ended.best.score.parameters},
         {"flops", ended.best.score.flops},
         {"generations", ended.generations},
         {"evaluations", ended.evaluations},
         {"seconds", ended.seconds},
         {"report", write_report(folder).string()}},
        arguments);
}

}  // namespace brood
