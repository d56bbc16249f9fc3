#include "apps/report/report.h"

#include "apps/report/comparison_report.h"
#include "apps/report/network_report.h"
#include "apps/report/replay_report.h"
#include "apps/report/svm_report.h"
#include "engine/files.h"
#include "ga/compare/record.h"

namespace brood {
namespace {

report::Page page_of(RunStore& store) {
  const std::string kind = store.fact("kind");
  if (is_comparison(kind)) return report::comparison_report(store);
  if (kind == "replay") return report::replay_report(store);
  if (kind == "tabulate") return report::tabulation_report(store);
  return kind == "svm" ? report::svm_report(store) : report::network_report(store);
}

}  // namespace

std::filesystem::path write_report(const std::filesystem::path& folder, std::filesystem::path page) {
  RunStore store(folder);
  if (page.empty()) page = store.report_path();
  write_file_atomically(page, render(page_of(store)));
  return page;
}

}  // namespace brood
