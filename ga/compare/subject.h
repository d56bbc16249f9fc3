// What a comparison needs of one kind of search: networks that train, networks in a replay table, or SVMs.
#pragma once

#include <limits>
#include <memory>

#include "ga/compare/run.h"
#include "ga/store/sitting.h"

namespace brood {

/// Some searches that are under way together, numbered in the order in which they were entered.
class Heat {
 public:
  struct Order {
    int search = 0;
    std::string genome;
  };
  using OnScored = std::function<void(const Order& order, const Score& score)>;
  using OnProgress = std::function<void(double done)>;

  virtual ~Heat() = default;

  /// Runs a search for at most that many generations. Like `key`, it is called from a thread for each index.
  virtual void search(int index, int generations, const std::function<bool(int)>& goes_on,
                      const Evaluate& evaluate, const Observe& observe) const = 0;
  /// Under the same conditions, genomes with the same key have the same score.
  virtual std::string key(int /*index*/, const std::string& genome) const { return genome; }
  /// If so, they are not worth storing.
  virtual bool scores_are_free() const { return false; }
  /// Scores all at once. No two are the same evaluation. `on_scored` never runs twice at once.
  virtual void score(const std::vector<Order>& orders, const OnScored& on_scored,
                     const OnProgress& on_progress) = 0;
};

struct Entry {
  SettingValues settings;  ///< planned, with the replication's seed
  std::string conditions;  ///< a digest of its `scoring_settings`
};

struct SearchSize {
  int population = 0;
  int generations = 0;
};

class Subject {
 public:
  virtual ~Subject() = default;

  /// `given`, completed and planned. Throws BadInput for whatever can be refused before a search begins.
  virtual SettingValues plan(const SettingValues& given) = 0;
  virtual SearchSize size_of(const SettingValues& planned) const = 0;
  virtual int most_evaluations() const { return std::numeric_limits<int>::max(); }

  /// For a new run, whose first variant has these settings.
  virtual Facts facts(const NewComparison& request, const SettingValues& planned) = 0;
  /// For a resumed run. Throws BadInput if the data has changed.
  virtual void reload(RunStore& store, const std::filesystem::path& moved) = 0;

  /// How many it takes to keep the device busy, if each has this many genomes in a generation.
  virtual int replications_at_once(int genomes) const = 0;
  /// The subject must outlive it.
  virtual std::unique_ptr<Heat> open(const std::vector<Entry>& entries, RunStore& store) = 0;
};

/// The hardware and the reporter must outlive these.
std::unique_ptr<Subject> network_subject(std::filesystem::path images, std::optional<int> budget,
                                         const Hardware& hardware, Reporter& reporter);
std::unique_ptr<Subject> replay_subject(const std::filesystem::path& table, std::optional<int> budget,
                                        const Hardware& hardware);
std::unique_ptr<Subject> svm_subject(std::filesystem::path table, const Hardware& hardware,
                                     Reporter& reporter);

}  // namespace brood
