// Jobs go to the GPU in waves, as many as its memory holds. Each launch advances a wave's problems for a
// slice of time, so that the host can start folds whose seed has ended, take results, and stop when asked to.

#include "engine/cuda/svm_backend.h"

#include <algorithm>
#include <list>
#include <utility>

#include "engine/stopwatch.h"
#include "kernels/cuda/svm.h"

namespace brood::svm {
namespace {

constexpr float slice_microseconds = 40'000;
constexpr int most_tasks_a_block = 16;
constexpr int most_wave_jobs = 1 << 14;
/// Past this many, the driver takes results in itself, and so waits for the host.
constexpr int most_waiting_results = 256;

template <class T>
using DeviceArray = std::shared_ptr<T>;

template <class T>
DeviceArray<T> allocate(cuda::Stream& stream, std::int64_t count) {
  const cuda::Memory memory = stream.allocate(std::max<std::int64_t>(count, 1) * sizeof(T));
  return {memory, reinterpret_cast<T*>(memory.get())};
}

template <class T>
void write(cuda::Stream& stream, T* device, const std::vector<T>& values) {
  stream.write(reinterpret_cast<char*>(device), std::as_bytes(std::span(values)));
}

template <class T>
void read(cuda::Stream& stream, const T* device, std::vector<T>& values) {
  stream.read(reinterpret_cast<const char*>(device), std::as_writable_bytes(std::span(values)));
}

template <class T>
DeviceArray<T> upload(cuda::Stream& stream, const std::vector<T>& values) {
  DeviceArray<T> array = allocate<T>(stream, std::ssize(values));
  write(stream, array.get(), values);
  return array;
}

/// What stays on the card from batch to batch.
struct Resident {
  cuda::Stream stream;
  cuda::Hardware hardware;
  DeviceArray<double> features;
  DeviceArray<double> products;
};

/// One batch's run, on one thread of the pool.
class Driver {
 public:
  Driver(const Batch& batch, TaskPool& pool, Resident& resident, std::atomic<int>& waiting_results)
      : batch_(batch),
        pool_(pool),
        resident_(resident),
        stream_(resident.stream),
        waiting_results_(waiting_results),
        rows_(batch.set.features.rows()),
        // A seed adds to the time of a job's slowest fold, which pays only when many pairs keep the card
        // full.
        seeded_(batch.fold_count == 0 || batch.set.classes() > 3),
        parts_(batch.fold_count + (seeded_ ? 1 : 0)) {}

  void run() {
    const std::int64_t wave_bytes = prepare();
    for (std::int64_t next = 0; next < batch_.jobs() && !pool_.stopping();) {
      Wave wave = open_wave(next, wave_bytes);
      next += std::ssize(wave.jobs);
      while (!wave.jobs.empty() && !pool_.stopping()) advance(wave.jobs);
    }
  }

 private:
  struct Part {
    Progress progress;
    double seconds = 0;
  };
  struct Job {
    std::int64_t number = 0;
    cuda::KernelValues values;
    double* variables = nullptr;  ///< of each part in turn
    std::vector<Part> parts;
  };
  struct Wave {
    std::vector<std::shared_ptr<void>> memory;
    std::list<Job> jobs;
  };

  cuda::Site site() const { return {stream_, resident_.hardware, nullptr}; }
  int rows_of(std::int64_t job) const { return batch_.set.pairs[batch_.pair_of(job)].rows.count; }
  std::int64_t setting_bytes() const {
    return rows_ * sizeof(double) + batch_.set.features.columns * sizeof(int);
  }
  std::int64_t variable_bytes(int rows) const { return parts_ * Variables::doubles(rows) * sizeof(double); }

  /// Divides the memory, and returns what a wave may take.
  std::int64_t prepare() {
    const Features& features = batch_.set.features;
    const int largest = batch_.set.largest_pair;
    const std::int64_t block_bytes =
        member_floats(largest) * sizeof(float) + sizeof(Trail) + most_tasks_a_block * sizeof(cuda::SvmTask);
    const std::int64_t set_bytes = features.values.size() * sizeof(double) + rows_ * sizeof(int);
    const std::int64_t least_bytes = set_bytes + block_bytes + setting_bytes() + variable_bytes(largest);
    require_memory(batch_, least_bytes);
    std::int64_t spare = batch_.options.memory_bytes - least_bytes;

    folds_ = upload(stream_, batch_.folds);  // Allocating also makes the card this thread's current one.
    if (!resident_.features) upload_features();
    const std::int64_t product_bytes = rows_ * rows_ * sizeof(double);
    if (product_bytes > spare / 2) {
      resident_.products.reset();
    } else if (!resident_.products && batch_.wants_products()) {
      store_products();
    }
    if (resident_.products) spare -= product_bytes;

    blocks_ = static_cast<int>(std::min<std::int64_t>(
        {cuda::svm_blocks(resident_.hardware), batch_.jobs() * parts_, 1 + spare / 2 / block_bytes}));
    spare -= (blocks_ - 1) * block_bytes;
    member_values_ = allocate<float>(stream_, blocks_ * member_floats(largest));
    trails_ = allocate<Trail>(stream_, blocks_);
    tasks_ = allocate<cuda::SvmTask>(stream_, blocks_ * most_tasks_a_block);
    // With few matrices to a wave, most of the card would idle.
    stores_matrices_ = rows_ * rows_ * std::int64_t{sizeof(float)} <= spare / 4;
    return spare + setting_bytes() + variable_bytes(largest);
  }

  void upload_features() {
    const Features& features = batch_.set.features;
    std::vector<double> by_column(features.values.size());
    for (int row = 0; row < rows_; ++row) {
      for (int column = 0; column < features.columns; ++column)
        by_column[column * rows_ + row] = features.row(row)[column];
    }
    resident_.features = upload(stream_, by_column);
  }

  cuda::KernelValues upload_setting(const Setting& setting, Wave& wave) {
    const std::vector<int> used = used_columns(setting, batch_.set.features.columns);
    const DeviceArray<int> columns = upload(stream_, used);
    const DeviceArray<double> norms = upload(stream_, batch_.set.norms(used));
    wave.memory.insert(wave.memory.end(), {columns, norms});
    const bool all_columns = std::ssize(used) == batch_.set.features.columns;
    return {setting.kernel,
            static_cast<int>(rows_),
            static_cast<int>(used.size()),
            columns.get(),
            resident_.features.get(),
            norms.get(),
            all_columns ? resident_.products.get() : nullptr};
  }

  void store_products() {
    Wave wave;
    const cuda::KernelValues values = upload_setting({}, wave);
    const DeviceArray<double> products = allocate<double>(stream_, rows_ * rows_);
    cuda::enqueue_products(site(), values, products.get());
    resident_.products = products;
  }

  Wave open_wave(std::int64_t first, std::int64_t bytes) {
    Wave wave;
    cuda::KernelValues values;
    std::int64_t doubles = 0;
    for (std::int64_t job = first; job < std::min(batch_.jobs(), first + most_wave_jobs); ++job) {
      const bool new_setting = job == first || batch_.pair_of(job) == 0;
      bytes -= variable_bytes(rows_of(job));
      if (new_setting) bytes -= setting_bytes() + (stores_matrices_ ? rows_ * rows_ * sizeof(float) : 0);
      if (bytes < 0) break;
      if (new_setting) values = upload_setting(batch_.settings[batch_.setting_of(job)], wave);
      if (new_setting && stores_matrices_) {
        const DeviceArray<float> matrix = allocate<float>(stream_, rows_ * rows_);
        wave.memory.push_back(matrix);
        cuda::enqueue_matrix(site(), values, matrix.get());
        values.matrix = matrix.get();
      }
      wave.jobs.push_back({job, values, nullptr, std::vector<Part>(parts_)});
      doubles += parts_ * Variables::doubles(rows_of(job));
    }
    const DeviceArray<double> variables = allocate<double>(stream_, doubles);
    wave.memory.push_back(variables);
    double* place = variables.get();
    for (Job& job : wave.jobs)
      job.variables = std::exchange(place, place + parts_ * Variables::doubles(rows_of(job.number)));
    return wave;
  }

  cuda::SvmTask task_of(const Job& job, int part) const {
    const int rows = rows_of(job.number);
    const auto variables = [&](int index) {
      return Variables::at(job.variables + index * Variables::doubles(rows), rows);
    };
    Problem problem = batch_.problem(job.number, part);
    problem.folds = folds_.get();
    problem.variables = variables(part);
    if (seeded_) offer_seed(problem, variables(batch_.seed_part()), job.parts.back().progress);
    return {problem, job.values, job.parts[part].progress};
  }

  /// One launch, of the first problems that can run.
  void advance(std::list<Job>& jobs) {
    const Stopwatch stopwatch;
    const std::size_t most_tasks = blocks_ * most_tasks_a_block;
    std::vector<cuda::SvmTask> tasks;
    std::vector<Part*> owners;
    auto end = jobs.begin();
    for (; end != jobs.end() && tasks.size() < most_tasks; ++end) {
      const int first_part = seeded_ && !end->parts.back().progress.ended() ? batch_.seed_part() : 0;
      for (int part = first_part; part < parts_ && tasks.size() < most_tasks; ++part) {
        if (end->parts[part].progress.ended()) continue;
        tasks.push_back(task_of(*end, part));
        owners.push_back(&end->parts[part]);
      }
    }
    const auto count = static_cast<int>(tasks.size());
    write(stream_, tasks_.get(), tasks);
    cuda::enqueue(site(),
                  cuda::SvmLaunch{tasks_.get(), count, std::min(blocks_, count), batch_.set.largest_pair,
                                  slice_microseconds, member_values_.get(), trails_.get()});
    read(stream_, tasks_.get(), tasks);

    double microseconds = 0;
    for (const cuda::SvmTask& task : tasks) microseconds += task.microseconds + 1;
    const double seconds = stopwatch.seconds();
    for (int index = 0; index < count; ++index) {
      owners[index]->progress = tasks[index].progress;
      owners[index]->seconds += seconds * (tasks[index].microseconds + 1) / microseconds;
    }
    for (auto job = jobs.begin(); job != end;) {
      const bool ended =
          std::ranges::all_of(job->parts, [](const Part& part) { return part.progress.ended(); });
      if (ended) deliver(*job);
      job = ended ? jobs.erase(job) : std::next(job);
    }
  }

  void deliver(const Job& job) {
    const int rows = rows_of(job.number);
    std::vector<double> variables(parts_ * Variables::doubles(rows));
    read(stream_, job.variables, variables);
    TaskPool::Task report = [&batch = batch_, &waiting = waiting_results_, job, rows,
                             variables = std::move(variables)](int /*worker*/) mutable {
      for (int part = static_cast<int>(job.parts.size()) - 1; part >= 0; --part) {
        Problem problem = batch.problem(job.number, part);
        problem.variables = Variables::at(variables.data() + part * Variables::doubles(rows), rows);
        batch.solved(job.number, problem, job.parts[part].progress, job.parts[part].seconds);
      }
      --waiting;
    };
    if (++waiting_results_ > most_waiting_results) return report(0);
    pool_.add_last(std::move(report));
  }

  const Batch& batch_;
  TaskPool& pool_;
  Resident& resident_;
  cuda::Stream& stream_;
  std::atomic<int>& waiting_results_;
  std::int64_t rows_;
  bool seeded_;
  int parts_;
  int blocks_ = 0;
  bool stores_matrices_ = false;
  DeviceArray<int> folds_;
  DeviceArray<float> member_values_;
  DeviceArray<Trail> trails_;
  DeviceArray<cuda::SvmTask> tasks_;
};

class CudaBackend final : public Backend {
 public:
  CudaBackend(int card, const cuda::Hardware& hardware) : resident_{cuda::Stream(card), hardware} {}

  /// One drives the card, and the others take its results.
  int threads(const Batch& batch) const override { return 1 + threads_or_all(batch.options.threads); }

  std::shared_ptr<void> start(const Batch& batch, TaskPool& pool) override {
    const auto waiting_results = std::make_shared<std::atomic<int>>(0);
    pool.add_last(
        [&, waiting_results](int /*worker*/) { Driver(batch, pool, resident_, *waiting_results).run(); });
    return waiting_results;
  }

 private:
  Resident resident_;
};

}  // namespace

std::shared_ptr<Backend> make_cuda_backend(int card, const cuda::Hardware& hardware) {
  return std::make_shared<CudaBackend>(card, hardware);
}

}  // namespace brood::svm
