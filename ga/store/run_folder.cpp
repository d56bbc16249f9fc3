#include "ga/store/run_folder.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/locked_file.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(const fs::path& folder, std::error_code code) {
  if (code == std::errc::operation_would_block) {
    throw BadInput(fmt::format("{}: another brood process is using this folder; wait for it, or stop it",
                               folder.string()));
  }
  const std::string message =
      fmt::format("cannot write to the folder '{}': {}", folder.string(), code.message());
  if (code == std::errc::no_space_on_device || code.value() == EDQUOT) throw std::runtime_error(message);
  throw BadInput(message);
}

std::unique_ptr<LockedFile> lock(const fs::path& folder) try {
  fs::create_directories(folder);
  return std::make_unique<LockedFile>(folder / "run.lock", LockedFile::IfHeld::fail);
} catch (const std::system_error& error) {
  cannot_write(folder, error.code());
}

}  // namespace

void refuse_existing_run(const fs::path& folder) {
  using namespace run_files;
  std::error_code ignored;
  if (fs::exists(folder, ignored) && !fs::is_directory(folder, ignored))
    throw BadInput(fmt::format("{} is a file, not a folder; choose another --out", folder.string()));
  if (fs::exists(folder / database, ignored)) {
    throw BadInput(fmt::format(
        "{0} already holds a run; choose another --out, or go on with `brood resume {0}`", folder.string()));
  }
  const auto refuse_if_there = [&](std::string_view name) {
    if (!fs::exists(folder / name, ignored)) return;
    throw BadInput(fmt::format("{} already has a {}, which a run may overwrite; choose another --out",
                               folder.string(), name));
  };
  std::ranges::for_each(models, refuse_if_there);
  std::ranges::for_each(std::array{checkpoints, report, replications, replay_table}, refuse_if_there);
}

fs::path database_of_run(const fs::path& folder) {
  std::error_code error;
  if (fs::is_regular_file(folder / run_files::database, error)) return folder / run_files::database;
  if (error == std::errc::permission_denied)
    throw BadInput(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  throw BadInput(
      fmt::format("{} holds no run: it has no {}. Name the folder that was given to --out; if the run was "
                  "stopped before it began, repeat its command",
                  folder.string(), run_files::database));
}

std::unique_ptr<LockedFile> lock_for_new_run(const fs::path& folder) {
  std::unique_ptr<LockedFile> held = lock(folder);
  refuse_existing_run(folder);
  // SQLite would play the journal of a deleted database into the new one.
  fs::remove(folder / fmt::format("{}-journal", run_files::database));
  return held;
}

std::unique_ptr<LockedFile> lock_run(const fs::path& folder) {
  database_of_run(folder);
  return lock(folder);
}

}  // namespace brood
