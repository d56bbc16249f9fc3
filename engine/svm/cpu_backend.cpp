// A core solves one problem at a time. A job's folds go before any new job, so there are never more jobs
// under way than threads, and each has that share of the memory for its kernel values.

#include <algorithm>
#include <optional>

#include "engine/stopwatch.h"
#include "engine/svm/backend.h"
#include "kernels/svm/cpu/core_solver.h"
#include "kernels/svm/cpu/large_array.h"

namespace brood::svm {
namespace {

constexpr int most_narrow_columns = 100;

/// Of all pairs of the set's rows.
struct StoredProducts {
  std::shared_ptr<double> values;
  bool complete = false;
};

std::int64_t product_bytes(const SortedSet& set) {
  return KernelMatrix::cache_floats(set.features.rows()) * sizeof(double);
}

/// All that a thread needs, with a job of its own, but for cached kernel values.
std::int64_t thread_bytes(const SortedSet& set) {
  const int rows = set.largest_pair;
  return CoreSolver::bytes(set.features, rows) + KernelMatrix::bytes(set.features, rows) +
         2 * Variables::doubles(rows) * sizeof(double);
}

class CpuBatch {
 public:
  CpuBatch(const Batch& batch, TaskPool& pool, StoredProducts& products)
      : batch_(batch), pool_(pool), products_(products), workers_(pool.threads()) {
    std::int64_t spare = batch.options.memory_bytes - pool.threads() * thread_bytes(batch.set);
    // One training would read few of them twice.
    const bool wanted = batch.fold_count > 0 && batch.wants_products();
    if (!products.values && wanted && product_bytes(batch.set) <= spare / 3 * 2)
      products.values = large_array<double>(product_bytes(batch.set) / sizeof(double));
    if (products.values) spare -= product_bytes(batch.set);
    const std::int64_t caches = std::min<std::int64_t>(pool.threads(), batch.jobs());
    cache_floats_ = std::clamp<std::int64_t>(spare / caches / std::int64_t{sizeof(float)}, 0,
                                             KernelMatrix::cache_floats(batch.set.largest_pair));
    if (products.values && !products.complete) {
      compute_products();
    } else {
      add_job(0);
    }
  }

 private:
  struct Worker {
    explicit Worker(int rows) : solver(rows), variables(Variables::doubles(rows)) {}
    CoreSolver solver;
    std::vector<double> variables;
  };

  struct Job {
    std::int64_t number = 0;
    std::vector<int> columns;
    std::shared_ptr<float> cache;
    std::optional<KernelMatrix> matrix;
    std::vector<double> seed;
    Progress seed_progress;
  };

  /// Each band of rows is computed up to the diagonal, and mirrored.
  void compute_products() {
    constexpr int band = 4 * panel_width;
    const Features& features = batch_.set.features;
    const int rows = features.rows();
    const auto points = std::make_shared<Points>();
    points->assign({features, used_columns({}, features.columns)}, consecutive(0, rows));
    bands_left_ = (rows + band - 1) / band;
    for (int first = 0; first < rows; first += band) {
      pool_.add_last([this, points, first, rows](int /*worker*/) {
        const int end = std::min(first + band, rows);
        const std::ptrdiff_t pitch = whole_panels(rows);
        double* values = products_.values.get();
        points->multiply(*points, consecutive(first, end), 0, whole_panels(end), values + first * pitch,
                         pitch);
        for (int earlier = 0; earlier < first; ++earlier) {
          for (int row = first; row < end; ++row)
            values[earlier * pitch + row] = values[row * pitch + earlier];
        }
        if (--bands_left_ > 0) return;
        products_.complete = true;
        add_job(0);
      });
    }
  }

  void add_job(std::int64_t number) {
    if (number == batch_.jobs()) return;
    pool_.add_last([this, number](int worker) {
      add_job(number + 1);
      const std::shared_ptr<Job> job = open_job(number);
      solve(*job, batch_.seed_part(), worker);
      for (int fold = 0; fold < batch_.fold_count; ++fold)
        pool_.add_first([this, job, fold](int fold_worker) { solve(*job, fold, fold_worker); });
    });
  }

  std::shared_ptr<Job> open_job(std::int64_t number) {
    const Features& features = batch_.set.features;
    const int setting = batch_.setting_of(number);
    const PairRows rows = batch_.set.pairs[batch_.pair_of(number)].rows;
    auto job = std::make_shared<Job>();
    job->number = number;
    job->columns = used_columns(batch_.settings[setting], features.columns);
    job->cache = borrow_cache();
    const double* products = batch_.uses_all_columns(setting) ? products_.values.get() : nullptr;
    // With no folds to share them, narrow rows are computed again sooner than fresh pages take them in.
    const bool sparing = batch_.fold_count == 0 && features.columns <= most_narrow_columns;
    job->matrix.emplace(batch_.settings[setting].kernel, PointSource{features, job->columns, products}, rows,
                        std::span(job->cache.get(), cache_floats_), sparing);
    job->seed.resize(Variables::doubles(rows.count));
    return job;
  }

  /// Caches pass from job to job, since fresh pages cost as much as the values in them.
  std::shared_ptr<float> borrow_cache() {
    const std::lock_guard lock(mutex_);
    if (idle_caches_.empty()) idle_caches_.push_back(large_array<float>(cache_floats_));
    const std::shared_ptr<float> cache = idle_caches_.back();
    idle_caches_.pop_back();
    return {cache.get(), [this, cache](float* /*values*/) {
              const std::lock_guard returning(mutex_);
              idle_caches_.push_back(cache);
            }};
  }

  void solve(Job& job, int part, int worker_number) {
    const Stopwatch stopwatch;
    std::unique_ptr<Worker>& worker = workers_[worker_number];
    if (!worker) worker = std::make_unique<Worker>(batch_.set.largest_pair);
    Problem problem = batch_.problem(job.number, part);
    const Variables seed = Variables::at(job.seed.data(), problem.rows.count);
    const bool is_seed = part == batch_.seed_part();
    problem.variables = is_seed ? seed : Variables::at(worker->variables.data(), problem.rows.count);
    offer_seed(problem, seed, job.seed_progress);
    const Progress progress = worker->solver.solve(problem, *job.matrix, pool_.stopping());
    if (is_seed) job.seed_progress = progress;
    if (progress.ended()) batch_.solved(job.number, problem, progress, stopwatch.seconds() / pool_.threads());
  }

  const Batch& batch_;
  TaskPool& pool_;
  StoredProducts& products_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::int64_t cache_floats_ = 0;
  std::atomic<int> bands_left_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<float>> idle_caches_;
};

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(int cores) : cores_(cores) {}

  int threads(const Batch& batch) const override {
    require_memory(batch, thread_bytes(batch.set));
    const std::int64_t spare = batch.options.memory_bytes - (products_.values ? product_bytes(batch.set) : 0);
    const int wanted = batch.options.threads > 0 ? batch.options.threads : cores_;
    return static_cast<int>(std::min<std::int64_t>(wanted, spare / thread_bytes(batch.set)));
  }

  std::shared_ptr<void> start(const Batch& batch, TaskPool& pool) override {
    return std::make_shared<CpuBatch>(batch, pool, products_);
  }

  const double* host_products() const override { return products_.values.get(); }

 private:
  int cores_;
  StoredProducts products_;
};

}  // namespace

std::shared_ptr<Backend> make_cpu_backend(int cores) { return std::make_shared<CpuBackend>(cores); }

}  // namespace brood::svm
