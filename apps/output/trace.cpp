#include "apps/output/trace.h"

#include <fmt/format.h>
#include <unistd.h>

#include "engine/files.h"

namespace brood {

Option trace_option() {
  return {"--trace", "FILE", "write a timeline of all lanes, which Perfetto opens [none]"};
}

std::filesystem::path require_trace_path(const Arguments& arguments) {
  std::filesystem::path path = arguments.text("--trace");
  if (!path.has_filename() || std::filesystem::is_directory(path) ||
      access((std::filesystem::absolute(path).parent_path() / ".").c_str(), W_OK) != 0) {
    throw BadInput(fmt::format(
        "--trace: cannot write '{}'; name a file in a folder that exists and is writable", path.string()));
  }
  return path;
}

Trace::Trace(const Arguments& arguments, Device& device) : device_name_(device.info().name) {
  if (!arguments.has("--trace")) return;
  path_ = require_trace_path(arguments);
  device.rules();  // tuning is no part of the timeline, and would time the recording too
  recording_ = device.record(
      [this](std::span<const Activity> activities, std::int64_t lost) { timeline_.add(activities, lost); });
}

Result Trace::finish(Result result) {
  if (!recording_) return result;
  recording_.reset();
  const TimelineSummary summary = timeline_.finish();
  write_file_atomically(path_, chrome_trace(summary.excerpt, device_name_));
  const auto share = [&](std::int64_t time) {
    return summary.span > 0 ? std::optional(static_cast<double>(time) / static_cast<double>(summary.span))
                            : std::nullopt;
  };
  result.insert(result.end(), {{"timeline_seconds", static_cast<double>(summary.span) * 1e-9},
                               {"busy_share", share(summary.busy)},
                               {"overlap_share", share(summary.overlapped)},
                               {"kernels", summary.activities},
                               {"kernels_lost", summary.lost},
                               {"kernels_in_trace", std::ssize(summary.excerpt)},
                               {"trace", path_.string()}});
  return result;
}

}  // namespace brood
