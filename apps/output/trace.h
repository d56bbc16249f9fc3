// The --trace option.
#pragma once

#include <filesystem>
#include <memory>

#include "apps/output/output.h"
#include "engine/device.h"
#include "engine/profiling/timeline.h"

namespace brood {

Option trace_option();
/// The file that --trace names. Throws BadInput if it could not be written.
std::filesystem::path require_trace_path(const Arguments& arguments);

/// Records the device's lanes if --trace was given, and otherwise does nothing.
class Trace {
 public:
  /// Throws, before any work is lost, if the file's folder is missing or the device cannot record.
  Trace(const Arguments& arguments, Device& device);

  /// Null without --trace.
  Timeline* timeline() { return recording_ ? &timeline_ : nullptr; }
  /// Ends the recording, writes the file, and returns `result` with the timeline's figures added.
  Result finish(Result result);

 private:
  std::filesystem::path path_;
  std::string device_name_;
  Timeline timeline_;
  std::shared_ptr<void> recording_;  // last, since its end still adds to the timeline
};

}  // namespace brood
