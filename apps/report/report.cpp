#include "apps/report/report.h"

#include "apps/report/network_report.h"
#include "apps/report/svm_report.h"
#include "engine/files.h"

namespace brood {

std::filesystem::path write_report(const std::filesystem::path& folder) {
  RunStore store(folder);
  const report::Page page =
      store.fact("kind") == "svm" ? report::svm_report(store) : report::network_report(store);
  write_file_atomically(store.report_path(), render(page));
  return store.report_path();
}

}  // namespace brood
