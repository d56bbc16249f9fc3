// A run's folder and its database: see docs/run-folder.md.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/data/split.h"
#include "ga/database.h"
#include "ga/evolve.h"
#include "ga/final_result.h"
#include "ga/setting_table.h"

namespace brood {

/// Keeps other processes from writing to a folder, until it is destroyed or the process ends.
class FolderLock {
 public:
  /// Throws BadInput if another process has the folder.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

using Facts = std::map<std::string, std::string>;

/// The state after one generation, as stored.
struct StoredGeneration {
  std::vector<std::string> survivors;
  std::vector<std::pair<std::string, double>> strategy_probabilities;
};

/// One round of the race between a search's best genomes. All in it train for the same number of epochs.
struct Round {
  double epochs = 0;
  Population entrants;  ///< those scored so far
};

/// Every change is committed before its function returns. One thread at a time may use it, and whoever writes
/// must hold the FolderLock.
class RunStore {
 public:
  /// Throws BadInput if a new run there would overwrite anything.
  static void refuse_existing(const std::filesystem::path& folder);
  /// The database appears complete or not at all.
  static void create(const std::filesystem::path& folder, const Facts& facts, const SettingValues& settings,
                     const Split& split);

  /// Throws BadInput if the folder holds no run, or one of another format.
  explicit RunStore(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path model_path() const;
  std::filesystem::path onnx_path() const;
  std::filesystem::path report_path() const;
  std::filesystem::path checkpoint_folder() const;

  /// For changes that come faster than a disk commits: those made in `work` are committed together, when it
  /// calls `commit` and when it returns.
  void in_batches(const std::function<void(const std::function<void()>& commit)>& work);

  /// Empty if there is no such fact.
  std::string fact(const std::string& name);
  void set_fact(const std::string& name, const std::string& value);
  SettingValues settings();
  void set_setting(const std::string& name, const std::string& value);
  Split split();

  /// `conditions` names everything but the genome that decides a score.
  std::optional<Score> find_score(const std::string& conditions, const std::string& genome);
  void add_score(const std::string& conditions, const std::string& genome, const Score& score);

  /// Stores a generation's lineage. If it is stored already, throws BadInput unless the genomes are the same.
  void add_newborn(const std::string& conditions, const Population& newborn);
  void add_generation(const Generation& generation);
  int generations_begun();
  /// Each scored genome at its first birth, in the order of birth; with `repeats`, at every birth.
  Population history(bool repeats = false);

  /// Those completed, in order.
  std::vector<StoredGeneration> generations();

  /// Forgets this round and all later ones first, unless it is stored already with the same entrants.
  void add_round(int round, const std::string& conditions, double epochs, const Population& entrants);
  std::vector<Round> rounds();

  void add_seconds(const std::string& phase, double seconds);
  /// Where the time went, over all sittings, in the order in which the phases began.
  std::vector<std::pair<std::string, double>> phases();
  double seconds();

  /// Nothing until a final training has ended.
  std::optional<FinalResult> result();
  void set_result(const FinalResult& result);

 private:
  std::filesystem::path folder_;
  Database database_;
};

}  // namespace brood
