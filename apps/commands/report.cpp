#include "apps/report/report.h"

#include "apps/output.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  print({{"report", write_report(arguments.text("DIR")).string()}}, arguments);
}

}  // namespace

Command report_command() {
  return {"report",
          "Write report.html into a run's folder, also while it runs",
          "brood report runs/cifar",
          {{"DIR", "", "the run's folder", true}},
          run};
}

}  // namespace brood
