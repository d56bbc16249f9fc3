// The files of a run's folder, and who may write them: see docs/run-folder.md.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string_view>

namespace brood {

class LockedFile;

namespace run_files {

inline constexpr std::string_view database = "run.db";
inline constexpr std::string_view checkpoints = "run.checkpoints";
inline constexpr std::string_view model = "model.safetensors";
inline constexpr std::string_view onnx = "model.onnx";
inline constexpr std::array<std::string_view, 4> models{model, onnx, "model.libsvm", "model.range"};
inline constexpr std::string_view report = "report.html";
inline constexpr std::string_view replications = "replications.csv";
inline constexpr std::string_view replay_table = "table.replay";

}  // namespace run_files

/// Throws BadInput if the folder has a file that a run of any kind might overwrite.
void refuse_existing_run(const std::filesystem::path& folder);

/// Throws BadInput if the folder holds no run.
std::filesystem::path database_of_run(const std::filesystem::path& folder);

/// These keep other writers out while the result lives. They throw BadInput if one is there already, or the
/// folder is read-only. The first makes the folder and refuses an existing run; the second requires one.
std::unique_ptr<LockedFile> lock_for_new_run(const std::filesystem::path& folder);
std::unique_ptr<LockedFile> lock_run(const std::filesystem::path& folder);

}  // namespace brood
