#include "apps/report/report.h"

#include "apps/output/output.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const std::filesystem::path page = arguments.has("--out") ? arguments.text("--out") : "";
  if (arguments.has("--out") && page.extension() != ".html")
    throw BadInput("--out: expected a file name that ends in .html");
  print({{"report", write_report(arguments.text("DIR"), page).string()}}, arguments);
}

}  // namespace

Command report_command() {
  return {"report",
          "Write report.html into a run's folder, also while it runs",
          "brood report runs/cifar",
          {{"DIR", "", "the run's folder", true},
           {"--out", "FILE",
            "where to write the page instead, as for a folder that is read-only [DIR/report.html]"}},
          run};
}

}  // namespace brood
