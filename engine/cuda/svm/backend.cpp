// One stream solves, in launches of a slice of time each. During a launch, a second stream copies back the
// jobs that have ended, and builds the matrices of the settings that take their place. Jobs come and go in
// groups, of one allocation and one copy each. The host waits for both streams between launches, which is all
// that orders them.

#include "engine/cuda/svm/backend.h"

#include <algorithm>
#include <list>
#include <thread>

#include "engine/cuda/svm/card_set.h"
#include "engine/cuda/svm/launcher.h"

namespace brood::svm {
namespace {

constexpr int most_group_jobs = 256;
constexpr std::int64_t most_group_bytes = std::int64_t{16} << 20;
/// Of results on the host that its threads have yet to take in.
constexpr std::int64_t most_waiting_bytes = std::int64_t{512} << 20;
/// No more jobs are opened while there are problems for so many launches.
constexpr int launches_ahead = 4;

/// A seed adds to the time of a job's slowest fold, which pays only when many pairs keep the card full.
bool has_seeds(const Batch& batch) { return batch.fold_count == 0 || batch.set.classes() > 3; }
int parts_a_job(const Batch& batch) { return batch.fold_count + (has_seeds(batch) ? 1 : 0); }

/// Consecutive jobs of one setting, numbered here from 0. Their variables lie in one array, part after part.
class Group {
 public:
  /// As many jobs from `first_job` on as fit `bytes`, which may be none.
  Group(const Batch& batch, std::int64_t first_job, std::int64_t bytes)
      : batch_(batch), first_job_(first_job), parts_a_job_(parts_a_job(batch)) {
    for (const ClassPair& pair : std::span(batch.set.pairs).subspan(batch.pair_of(first_job))) {
      const std::int64_t end = doubles() + parts_a_job_ * Variables::doubles(pair.rows.count);
      const bool large =
          jobs() == most_group_jobs || (jobs() > 0 && bytes_of<double>(end) > most_group_bytes);
      if (large || bytes_of<double>(end) > bytes) break;
      starts_.push_back(end);
    }
    parts_.resize(static_cast<std::size_t>(jobs()) * parts_a_job_);
  }

  int jobs() const { return static_cast<int>(starts_.size()) - 1; }
  std::int64_t doubles() const { return starts_.back(); }
  Part& part(int job, int index) { return parts_[job * parts_a_job_ + index]; }
  std::int64_t unsolved() const {
    return std::ranges::count_if(parts_, [](const Part& part) { return !part.progress.ended(); });
  }

  /// `variables` is the group's array, on the card or on the host.
  Problem problem(int job, int index, double* variables) const {
    Problem problem = batch_.problem(first_job_ + job, index);
    const int rows = problem.rows.count;
    problem.variables = Variables::at(variables + starts_[job] + index * Variables::doubles(rows), rows);
    return problem;
  }

  /// Hands that part of every job to the batch.
  void report(int index, double* host_variables) {
    for (int job = 0; job < jobs(); ++job) {
      const Part& solved = part(job, index);
      batch_.solved(first_job_ + job, problem(job, index, host_variables), solved.progress, solved.seconds);
    }
  }

 private:
  const Batch& batch_;
  std::int64_t first_job_;
  int parts_a_job_;
  std::vector<std::int64_t> starts_{0};
  std::vector<Part> parts_;
};

/// What stays from batch to batch.
struct Resident {
  Resident(int card, const cuda::Hardware& hardware) : solving(card, hardware), side(card, hardware) {}

  ArrayStream solving;
  ArrayStream side;
  CardSet set{side};
};

struct MemoryShares {
  int blocks;
  bool matrices;  ///< each setting's kernel values are stored
};

/// Puts the set on the card, and divides the rest of the batch's memory.
MemoryShares prepare(const Batch& batch, Resident& resident) {
  const SortedSet& set = batch.set;
  const std::int64_t block_bytes = Launcher::block_bytes(set.largest_pair);
  const std::int64_t least_bytes =
      CardSet::bytes(set) + bytes_of<int>(std::ssize(batch.folds)) + block_bytes +
      CardSet::setting_bytes(set) +
      bytes_of<double>(parts_a_job(batch) * Variables::doubles(set.largest_pair));
  require_memory(batch, least_bytes);
  std::int64_t spare = batch.options.memory_bytes - least_bytes;
  spare -= resident.set.prepare(batch, spare / 2);
  const auto blocks =
      std::min<std::int64_t>({cuda::svm_blocks(resident.solving.site().hardware),
                              batch.jobs() * parts_a_job(batch), 1 + spare / 2 / block_bytes});
  spare -= (blocks - 1) * block_bytes;
  // With room for only a few of many settings, most of the card would idle.
  const auto least_matrices = std::min<std::int64_t>(4, std::ssize(batch.settings) + 1);
  return {static_cast<int>(blocks), CardSet::matrix_bytes(set) <= spare / least_matrices};
}

/// One batch's run, on one thread of the pool.
class Driver {
 public:
  Driver(const Batch& batch, TaskPool& pool, Resident& resident, std::atomic<std::int64_t>& waiting_bytes)
      : batch_(batch),
        pool_(pool),
        resident_(resident),
        waiting_bytes_(waiting_bytes),
        shares_(prepare(batch, resident)),
        folds_(resident.side.upload(batch.folds)),
        launcher_(resident.solving, shares_.blocks, batch.set.largest_pair) {}

  void run() {
    while ((next_job_ < batch_.jobs() || !open_.empty()) && !pool_.stopping()) {
      const bool all_added = add_problems();
      launcher_.start(/*brief=*/!all_added || next_job_ < batch_.jobs());
      deliver_solved_groups();
      open_groups();
      launcher_.finish();
      resident_.side.wait();
    }
  }

 private:
  struct OpenGroup {
    std::shared_ptr<Group> group;
    CardSetting setting;
    DeviceArray<double> variables;
  };

  /// Gives the launcher the first problems that can run. False if others are left waiting.
  bool add_problems() {
    bool all_added = true;
    for (const OpenGroup& open : open_) {
      for (int job = 0; job < open.group->jobs(); ++job) {
        all_added = add_job(open, job) && all_added;
        if (launcher_.full()) return false;
      }
    }
    return all_added;
  }

  /// False if its folds wait for their seed.
  bool add_job(const OpenGroup& open, int job) {
    Group& group = *open.group;
    const int seed = batch_.seed_part();
    const auto problem = [&](int part) {
      Problem on_card = group.problem(job, part, open.variables.get());
      on_card.folds = folds_.get();
      return on_card;
    };
    if (has_seeds(batch_) && !group.part(job, seed).progress.ended()) {
      launcher_.add(problem(seed), open.setting.values, group.part(job, seed));
      return batch_.fold_count == 0;
    }
    for (int fold = 0; fold < batch_.fold_count && !launcher_.full(); ++fold) {
      if (group.part(job, fold).progress.ended()) continue;
      Problem next = problem(fold);
      if (has_seeds(batch_)) offer_seed(next, problem(seed).variables, group.part(job, seed).progress);
      launcher_.add(next, open.setting.values, group.part(job, fold));
    }
    return true;
  }

  void open_groups() {
    std::int64_t unsolved = 0;
    for (const OpenGroup& open : open_) unsolved += open.group->unsolved();
    std::vector<CardSetting> new_settings;
    while (next_job_ < batch_.jobs() && unsolved < std::int64_t{launches_ahead} * launcher_.capacity()) {
      const bool new_setting = batch_.pair_of(next_job_) == 0;
      std::int64_t room = batch_.options.memory_bytes - resident_.solving.bytes() - resident_.side.bytes();
      if (new_setting)
        room -=
            CardSet::setting_bytes(batch_.set) + (shares_.matrices ? CardSet::matrix_bytes(batch_.set) : 0);
      const auto group = std::make_shared<Group>(batch_, next_job_, room);
      if (group->jobs() == 0) break;
      if (new_setting) {
        setting_ =
            resident_.set.open(batch_.set, batch_.settings[batch_.setting_of(next_job_)], shares_.matrices);
        new_settings.push_back(setting_);
      }
      open_.push_back({group, setting_, resident_.side.allocate<double>(group->doubles())});
      unsolved += group->unsolved();
      next_job_ += group->jobs();
      if (batch_.pair_of(next_job_) == 0) setting_ = {};
    }
    // Last, since on a full card they cannot start before the launch ends, and a copy would wait for them.
    for (const CardSetting& setting : new_settings) resident_.set.fill_matrix(setting);
  }

  void deliver_solved_groups() {
    for (auto open = open_.begin(); open != open_.end();) {
      const bool solved = open->group->unsolved() == 0;
      if (solved) deliver(*open);
      open = solved ? open_.erase(open) : std::next(open);
    }
  }

  void deliver(const OpenGroup& open) {
    while (waiting_bytes_ > most_waiting_bytes && !pool_.stopping())
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const std::int64_t doubles = open.group->doubles();
    const std::shared_ptr<double> variables(new double[doubles],
                                            [&waiting = waiting_bytes_, doubles](const double* values) {
                                              delete[] values;
                                              waiting -= bytes_of<double>(doubles);
                                            });
    waiting_bytes_ += bytes_of<double>(doubles);
    resident_.side.read(open.variables.get(), std::span(variables.get(), doubles));
    // A task for each fold, since a setting's last group brings on the votes of all its folds.
    pool_.add_last([&batch = batch_, &pool = pool_, group = open.group, variables](int /*worker*/) {
      if (has_seeds(batch)) group->report(batch.seed_part(), variables.get());
      for (int fold = 0; fold < batch.fold_count; ++fold)
        pool.add_first([group, fold, variables](int /*worker*/) { group->report(fold, variables.get()); });
    });
  }

  const Batch& batch_;
  TaskPool& pool_;
  Resident& resident_;
  std::atomic<std::int64_t>& waiting_bytes_;
  MemoryShares shares_;
  DeviceArray<int> folds_;
  std::int64_t next_job_ = 0;
  CardSetting setting_;  ///< of the next job, unless that is its setting's first
  std::list<OpenGroup> open_;
  Launcher launcher_;  ///< last, so that after an error its launch ends before the arrays above are freed
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(int card, const cuda::Hardware& hardware) : resident_(card, hardware) {}

  /// One drives the card, and the others take its results.
  int threads(const Batch& batch) const override { return 1 + threads_or_all(batch.options.threads); }

  std::shared_ptr<void> start(const Batch& batch, TaskPool& pool) override {
    const auto waiting_bytes = std::make_shared<std::atomic<std::int64_t>>(0);
    pool.add_last(
        [&, waiting_bytes](int /*worker*/) { Driver(batch, pool, resident_, *waiting_bytes).run(); });
    return waiting_bytes;
  }

 private:
  Resident resident_;
};

}  // namespace

std::shared_ptr<Backend> make_cuda_backend(int card, const cuda::Hardware& hardware) {
  return std::make_shared<CudaBackend>(card, hardware);
}

}  // namespace brood::svm
