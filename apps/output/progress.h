#pragma once

#include <mutex>
#include <string>

#include "engine/stopwatch.h"
#include "ga/reporter.h"

namespace brood {

/// Reports on standard error: a live bar on a terminal, and otherwise a plain line now and then.
class ConsoleReporter final : public Reporter {
 public:
  ConsoleReporter();
  ~ConsoleReporter() override;

  void note(std::string_view line) override;
  void progress(std::string_view stage, double done) override;

 private:
  void erase_bar();

  std::mutex mutex_;
  bool terminal_;
  bool bar_shown_ = false;
  std::string stage_;
  double done_at_start_ = 0;  ///< not 0 after resuming
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

/// Returns `run(reporter)`, once the bar is gone.
template <class Run>
auto with_console(Run run) {
  ConsoleReporter reporter;
  return run(reporter);
}

}  // namespace brood
