// The SVM solver on a GPU: a block is the team of kernels/svm/team.h, with its working set in shared memory.

#include "kernels/cuda/svm.h"
#include "kernels/svm/rounds.h"
#include "simt.h"

namespace brood::cuda {
namespace {

constexpr int most_threads = 256;
constexpr int most_warps = most_threads / warp_threads;
/// Rows that share each load of another row's features.
constexpr int tile_rows = 8;

/// Of some rows of the set with one other. Exact products, summed in the order that a CPU takes.
template <int Height>
BROOD_DEVICE void inner_products(const KernelValues& values, const int (&rows)[Height], int other,
                                 double (&sums)[Height]) {
#pragma unroll
  for (int index = 0; index < Height; ++index)
    sums[index] =
        values.products != nullptr ? values.products[std::int64_t{rows[index]} * values.rows + other] : 0;
  if (values.products != nullptr) return;
#pragma unroll 1
  for (int level = 0; level < values.depth; ++level) {
    const double* column = values.features + std::int64_t{values.columns[level]} * values.rows;
    const double factor = column[other];
#pragma unroll
    for (int index = 0; index < Height; ++index) sums[index] = fma(column[rows[index]], factor, sums[index]);
  }
}

BROOD_DEVICE float value_of(const KernelValues& values, double product, int row, int other) {
  return svm::kernel_value<float>(values.kernel, product, values.norms[row] + values.norms[other]);
}

/// Writes inner products if Value is double, and kernel values if it is float.
template <class Value>
BROOD_KERNEL(most_threads, 2)
table_kernel(char* table, BROOD_ARGUMENT KernelValues values) {
  const int other = block_y() * most_threads + thread_index();
  if (other >= values.rows) return;
  int rows[tile_rows];
  double products[tile_rows];
#pragma unroll
  for (int index = 0; index < tile_rows; ++index)
    rows[index] = svm::lesser(block_x() * tile_rows + index, values.rows - 1);
  inner_products(values, rows, other, products);
#pragma unroll
  for (int index = 0; index < tile_rows; ++index) {
    Value& value = reinterpret_cast<Value*>(table)[std::int64_t{rows[index]} * values.rows + other];
    if constexpr (std::is_same_v<Value, double>) {
      value = products[index];
    } else {
      value = value_of(values, products[index], rows[index], other);
    }
  }
}

template <class Value>
void enqueue_table(const Site& site, const KernelValues& values, Value* table) {
  site.stream.make_current();
  launch({site.stream, site.hardware, reinterpret_cast<char*>(table)}, table_kernel<Value>,
         {divide_up(values.rows, tile_rows), divide_up(values.rows, most_threads), most_threads, 0}, values);
}

struct BlockMemory {
  svm::WorkingSet set;
  SvmTask task;
  int task_index;
  std::uint64_t block_start;  ///< by the clock
  std::uint64_t task_start;
  double shared_values[most_threads * 5];
  /// A warp may post its next keys while others still read the last, so two sets take turns.
  alignas(16) int keys[2][2][most_warps];
};

class BlockTeam {
 public:
  BROOD_DEVICE BlockTeam(BlockMemory& memory, svm::Trail& trail, float* member_values)
      : memory_(memory), trail_(trail), member_values_(member_values) {}

  BROOD_DEVICE static int rank() { return thread_index(); }
  BROOD_DEVICE static int threads() { return block_threads(); }
  BROOD_DEVICE static void sync() { sync_block(); }
  BROOD_DEVICE static void increment(int& counter) { atomic_add(&counter, 1); }

  template <class T>
  BROOD_DEVICE const T* share(const T& value) {
    static_assert(sizeof(T) * most_threads <= sizeof(memory_.shared_values));
    T* values = reinterpret_cast<T*>(memory_.shared_values);
    sync();
    values[rank()] = value;
    sync();
    return values;
  }

  template <class... Keys>
  BROOD_DEVICE void maximise(Keys&... keys) {
    turn_ ^= 1;
    int posted = 0;
    (post(keys, memory_.keys[turn_][posted++]), ...);
    sync();
    int read = 0;
    ((keys = greatest(memory_.keys[turn_][read++])), ...);
  }

  BROOD_DEVICE svm::WorkingSet& set() const { return memory_.set; }
  BROOD_DEVICE svm::Trail& trail() const { return trail_; }

  BROOD_DEVICE float diagonal(int pair_row) const {
    const int row = in_set(pair_row);
    return value_of(values(), values().norms[row], row, row);
  }

  BROOD_DEVICE void begin_round(int size) { slots_ = svm::padded_slots(size); }

  BROOD_DEVICE const float* row(int own_slot, bool fetched) {
    float* kept = member_values_ + own_slot * svm::member_pitch(slots_);
    if (fetched) return kept;
    const int own[] = {in_set(set().members[own_slot])};
    if (values().matrix != nullptr) {
      const float* stored = values().matrix + std::int64_t{own[0]} * values().rows;
#pragma unroll 4
      for (int slot = rank(); slot < slots_; slot += threads())
        kept[slot] = stored[in_set(set().members[slot])];
    } else {
      for (int slot = rank(); slot < slots_; slot += threads()) {
        const int other = in_set(set().members[slot]);
        double product[1];
        inner_products(values(), own, other, product);
        kept[slot] = value_of(values(), product[0], own[0], other);
      }
    }
    return kept;
  }

  BROOD_DEVICE void subtract_changes(int count) {
    const svm::Problem& problem = memory_.task.problem;
    for (int row = rank(); row < problem.rows.count; row += threads()) {
      double& gradient = problem.variables.gradients[row];
      gradient = values().matrix != nullptr ? less_stored(gradient, count, in_set(row))
                                            : less_computed(gradient, count, in_set(row));
    }
  }

 private:
  BROOD_DEVICE const KernelValues& values() const { return memory_.task.values; }
  BROOD_DEVICE int in_set(int row) const { return memory_.task.problem.rows.in_set(row); }

  BROOD_DEVICE static void post(int key, int* warp_keys) {
    key = warp_maximum(key);
    const int lane = rank() % warp_threads;
    // A block of few warps fills the other places with copies.
    const int place = rank() / warp_threads + lane * (threads() / warp_threads);
    if (place < most_warps) warp_keys[place] = key;
  }

  BROOD_DEVICE static int greatest(const int* warp_keys) {
    int key = warp_keys[0];
#pragma unroll
    for (int warp = 1; warp < most_warps; ++warp) key = svm::greater(key, warp_keys[warp]);
    return key;
  }

  BROOD_DEVICE double less_stored(double gradient, int count, int other) const {
    const float* column = values().matrix + other;
#pragma unroll 16
    for (int change = 0; change < count; ++change)
      gradient -= set().changes()[change] *
                  column[std::int64_t{in_set(set().changed_rows()[change])} * values().rows];
    return gradient;
  }

  BROOD_DEVICE double less_computed(double gradient, int count, int other) const {
    for (int first = 0; first < count; first += tile_rows) {
      int rows[tile_rows];
      double products[tile_rows];
#pragma unroll
      for (int index = 0; index < tile_rows; ++index)
        rows[index] = in_set(set().changed_rows()[svm::lesser(first + index, count - 1)]);
      inner_products(values(), rows, other, products);
#pragma unroll
      for (int index = 0; index < tile_rows; ++index) {
        if (first + index < count)
          gradient -=
              set().changes()[first + index] * value_of(values(), products[index], rows[index], other);
      }
    }
    return gradient;
  }

  BlockMemory& memory_;
  svm::Trail& trail_;
  float* member_values_;
  int slots_ = 0;
  int turn_ = 0;
};

static_assert(sizeof(BlockMemory) <= 99 << 10, "the most that a block may have on every card from 8.0 on");

BROOD_KERNEL(most_threads, 2) solve_kernel(char* /*arena*/, BROOD_ARGUMENT SvmLaunch solves) {
  auto& memory = *reinterpret_cast<BlockMemory*>(shared_memory());
  const bool leads = thread_index() == 0;
  if (leads) memory.block_start = clock_cycles();
  for (int late = 0; late == 0;) {
    sync_block();
    if (leads) {
      memory.task_index = atomic_add(solves.tasks_taken, 1);
      if (memory.task_index < solves.task_count) memory.task = solves.tasks[memory.task_index];
      memory.task_start = clock_cycles();
    }
    sync_block();
    if (memory.task_index >= solves.task_count) return;
    BlockTeam team(memory, solves.trails[block_x()],
                   solves.member_values + block_x() * svm::member_floats(solves.largest_pair));
    svm::Progress progress = memory.task.progress;
    do {
      svm::advance(team, memory.task.problem, progress);
      // One thread reads the clock, since all must take the same path.
      late = leads && clock_cycles() - memory.block_start >= solves.cycles ? 1 : 0;
      team.maximise(late);
    } while (late == 0 && !progress.ended());
    if (leads) {
      solves.tasks[memory.task_index].progress = progress;
      solves.tasks[memory.task_index].cycles = static_cast<float>(clock_cycles() - memory.task_start);
    }
  }
}

}  // namespace

void enqueue_products(const Site& site, const KernelValues& values, double* products) {
  enqueue_table(site, values, products);
}

void enqueue_matrix(const Site& site, const KernelValues& values, float* matrix) {
  enqueue_table(site, values, matrix);
}

int svm_blocks(const Hardware& hardware) {
  constexpr int reserved_bytes = 1024;
  const bool two_fit =
      hardware.shared_per_multiprocessor >= 2 * (static_cast<int>(sizeof(BlockMemory)) + reserved_bytes);
  return hardware.multiprocessors * (two_fit ? 2 : 1);
}

void enqueue(const Site& site, const SvmLaunch& solves) {
  // Barriers are cheaper among few warps.
  const int threads = solves.largest_pair <= 256 ? 64 : solves.largest_pair <= 1024 ? 128 : most_threads;
  site.stream.zero(reinterpret_cast<char*>(solves.tasks_taken), sizeof(int));
  launch(site, solve_kernel, {solves.blocks, 1, threads, sizeof(BlockMemory)}, solves);
}

}  // namespace brood::cuda
