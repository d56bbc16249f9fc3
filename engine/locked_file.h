#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "engine/descriptor.h"

namespace brood {

/// A temporary file that has one holder at a time. It is removed with its holder, unless it was renamed. What
/// a killed process left behind is taken over.
class LockedFile {
 public:
  enum class IfHeld : std::uint8_t { wait, fail };

  /// Throws std::system_error, whose code is EWOULDBLOCK if it fails because of another holder.
  LockedFile(std::filesystem::path path, IfHeld if_held);
  ~LockedFile();

  const std::filesystem::path& path() const { return path_; }
  const Descriptor& descriptor() const { return file_.value(); }

 private:
  bool is_at_path() const;

  std::filesystem::path path_;
  std::optional<Descriptor> file_;
};

}  // namespace brood
