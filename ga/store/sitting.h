// What every kind of run does with its folder. A sitting is one process's share of a run.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/stopwatch.h"
#include "ga/hardware.h"
#include "ga/reporter.h"
#include "ga/store/run_folder.h"
#include "ga/store/run_store.h"

namespace brood {

struct Resumption {
  std::filesystem::path folder;
  std::filesystem::path data;  ///< if it has moved
  std::optional<int> generations;
};

/// The facts that every run has. `given` are the settings that the user chose.
Facts common_facts(std::string kind, const std::filesystem::path& data, std::string fingerprint,
                   const SettingValues& given, std::string device_names, const Hardware& hardware);
/// The `given` of `common_facts`.
SettingValues settings_given_to(RunStore& store);

/// Says so if the device or a version differs from those that the run began with.
void compare_platform(RunStore& store, const Hardware& hardware, Reporter& reporter);

/// Sets a search's total of generations, and with it any `other` settings, and commits. Throws BadInput if
/// more have begun.
void extend(RunStore& store, int generations, const SettingValues& other = {});

/// A run's time over all its sittings, less what was lost to interruptions.
class RunClock {
 public:
  /// `sitting` was started when this sitting was.
  RunClock(RunStore& store, Stopwatch sitting)
      : store_(store), sitting_(sitting), earlier_(store.seconds()) {}

  double seconds() const { return earlier_ + sitting_.seconds(); }
  /// Stores the time since the last call as spent on this phase.
  void charge(const std::string& phase);
  /// Drops the time since then instead, as spent on work that was charged before an interruption lost it.
  void write_off();

 private:
  RunStore& store_;
  Stopwatch sitting_;
  double earlier_;
  double charged_ = 0;
};

using OnScore = std::function<void(const std::string& genome, const Score& score)>;
/// Calls `on_score` once for each distinct genome, as it ends.
using ScoreGenomes = std::function<void(const std::vector<std::string>& genomes, const OnScore& on_score)>;

/// Fills in every score. Only those that are not stored under `conditions` are computed, and each is
/// stored as it ends. Returns whether there were any.
bool score_or_look_up(Population& population, RunStore& store, const std::string& conditions,
                      const ScoreGenomes& score);

/// Throws std::runtime_error with the first one's cause, unless one of them has a fitness.
void require_a_success(const Population& population);

}  // namespace brood
