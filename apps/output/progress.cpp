#include "apps/output/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "apps/output/printable.h"

namespace brood {
namespace {

constexpr double seconds_between_bars = 0.1;
constexpr double seconds_between_lines = 10;
constexpr int bar_width = 30;

/// Progress is not worth failing a run for, so errors are ignored.
void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

std::string clock_text(double seconds) {
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ConsoleReporter::ConsoleReporter() : terminal_(isatty(STDERR_FILENO) == 1) {}

ConsoleReporter::~ConsoleReporter() { erase_bar(); }

void ConsoleReporter::erase_bar() {
  if (bar_shown_) std::fputs("\r\033[K", stderr);
  bar_shown_ = false;
}

void ConsoleReporter::note(std::string_view line) {
  const std::lock_guard lock(mutex_);
  erase_bar();
  show(fmt::format("{}\n", printable(line)));
}

void ConsoleReporter::progress(std::string_view stage, double done) {
  const std::lock_guard lock(mutex_);
  if (stage != stage_) {
    stage_ = stage;
    done_at_start_ = done;
    since_start_ = since_shown_ = {};
  }
  if (since_shown_.seconds() < (terminal_ ? seconds_between_bars : seconds_between_lines)) return;
  since_shown_ = {};
  done = std::clamp(done, 0.0, 1.0);
  // Work that cannot tell how far it is, such as one large SVM, still shows that it is alive.
  const double seconds = since_start_.seconds();
  const std::string figures = done <= done_at_start_
                                  ? clock_text(seconds) + " so far"
                                  : fmt::format("{:.0f}%, {} left", 100 * done,
                                                clock_text(seconds * (1 - done) / (done - done_at_start_)));
  if (terminal_) {
    const std::string filled(static_cast<std::size_t>(done * bar_width), '#');
    show(fmt::format("\r{} [{:.<{}}] {}\033[K", stage, filled, bar_width, figures));
    bar_shown_ = true;
  } else {
    show(fmt::format("{}: {}\n", stage, figures));
  }
}

}  // namespace brood
