// A run's database: see docs/run-folder.md.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/data/split.h"
#include "ga/genetic/evolve.h"
#include "ga/settings/setting_table.h"
#include "ga/store/database.h"
#include "ga/store/final_result.h"

namespace brood {

class LockedFile;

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

/// Changes are committed as `Database::change` says. One thread at a time may use it.
class RunStore {
 public:
  /// Makes the folder if need be. The database appears complete or not at all. Throws BadInput if that would
  /// overwrite anything.
  static RunStore create(const std::filesystem::path& folder, const Facts& facts,
                         const SettingValues& settings, const Split& split);
  /// Like `create`, it keeps other writers out of the folder, and throws BadInput if one is there.
  static RunStore reopen(const std::filesystem::path& folder);
  /// The run as it stands now, for reading only. Like `reopen`, it throws BadInput if the folder holds no
  /// run, a damaged one, or one of another format.
  explicit RunStore(const std::filesystem::path& folder);
  ~RunStore();

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path model_path() const;
  std::filesystem::path onnx_path() const;
  std::filesystem::path report_path() const;
  std::filesystem::path checkpoint_folder() const;

  /// All of these changes are stored, or none.
  void together(const std::function<void()>& changes) { database_.change(changes); }
  /// Call it before a long pause in the changes, and before anything outside the database relies on them.
  void commit() { database_.commit(); }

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
  /// Call it once the model's files are written. It commits.
  void set_result(const FinalResult& result);
  /// Whether all the files of that result are there. Throws BadInput if one of them has changed.
  bool has_model();

 private:
  /// With a lock, for writing.
  RunStore(const std::filesystem::path& folder, std::unique_ptr<LockedFile> lock);

  /// One statement as a change.
  void write(const std::string& statement, std::initializer_list<Database::Value> values);

  std::filesystem::path folder_;
  std::unique_ptr<LockedFile> lock_;
  Database database_;
};

}  // namespace brood
