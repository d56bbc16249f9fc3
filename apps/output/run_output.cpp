#include "apps/output/run_output.h"

#include "apps/output/output.h"
#include "apps/output/progress.h"
#include "apps/report/report.h"

namespace brood {
namespace {

RunResult with_progress(const std::function<RunResult(Reporter&)>& run) {
  ConsoleReporter reporter;
  try {
    return run(reporter);
  } catch (const DeviceFault& fault) {
    throw DeviceFault(
        std::string("the device failed, which counts against no genome; `brood resume` goes on from here: ") +
        fault.what());
  }
}

}  // namespace

Result summarise_run(const std::function<RunResult(Reporter&)>& run) {
  const RunResult ended = with_progress(run);
  Result result{{"genome", ended.winner.genome}};
  if (ended.search) result.push_back({"validation_accuracy", ended.search->validation_accuracy});
  result.push_back({"test_accuracy", ended.winner.test_accuracy});
  std::optional<double> balanced;
  if (!ended.winner.confusion.empty()) balanced = balanced_accuracy(ended.winner.confusion);
  result.push_back({"test_balanced_accuracy", balanced});
  result.push_back({"parameters", ended.winner.parameters});
  result.push_back({"flops", ended.winner.flops});
  if (ended.search) {
    result.push_back({"generations", ended.search->generations});
    result.push_back({"evaluations", ended.search->evaluations});
  }
  result.push_back({"seconds", ended.seconds});
  result.push_back({"model", ended.model.string()});
  result.push_back({"report", write_report(ended.model.parent_path()).string()});
  return result;
}

void report_run(const Arguments& arguments, const std::function<RunResult(Reporter&)>& run) {
  print(summarise_run(run), arguments);
}

}  // namespace brood
