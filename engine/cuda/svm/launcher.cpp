#include "engine/cuda/svm/launcher.h"

namespace brood::svm {
namespace {

// About 40 and 150 ms. Blocks idle at a launch's end while others finish their rounds, so only waiting work
// and Ctrl-C are reasons to keep it short.
constexpr std::uint64_t brief_cycles = std::uint64_t{1} << 26;
constexpr std::uint64_t long_cycles = std::uint64_t{1} << 28;

}  // namespace

std::int64_t Launcher::block_bytes(int largest_pair) {
  return bytes_of<float>(member_floats(largest_pair)) + bytes_of<Trail>(1) + bytes_of<int>(1) +
         bytes_of<cuda::SvmTask>(tasks_a_block);
}

Launcher::Launcher(ArrayStream& stream, int blocks, int largest_pair)
    : stream_(stream),
      blocks_(blocks),
      largest_pair_(largest_pair),
      member_values_(stream.allocate<float>(blocks * member_floats(largest_pair))),
      trails_(stream.allocate<Trail>(blocks)),
      tasks_taken_(stream.allocate<int>(1)),
      device_tasks_(stream.allocate<cuda::SvmTask>(capacity())) {}

void Launcher::add(const Problem& problem, const cuda::KernelValues& values, Part& part) {
  tasks_.push_back({problem, values, part.progress});
  parts_.push_back(&part);
}

void Launcher::start(bool brief) {
  if (tasks_.empty()) return;
  const auto count = static_cast<int>(tasks_.size());
  since_start_ = {};
  stream_.write(device_tasks_.get(), tasks_);
  cuda::enqueue(stream_.site(), cuda::SvmLaunch{.tasks = device_tasks_.get(),
                                                .task_count = count,
                                                .tasks_taken = tasks_taken_.get(),
                                                .blocks = std::min(blocks_, count),
                                                .largest_pair = largest_pair_,
                                                .cycles = brief ? brief_cycles : long_cycles,
                                                .member_values = member_values_.get(),
                                                .trails = trails_.get()});
}

void Launcher::finish() {
  if (tasks_.empty()) return;
  stream_.read(device_tasks_.get(), std::span(tasks_));
  double cycles = 1;
  for (const cuda::SvmTask& task : tasks_) cycles += task.cycles;
  const double seconds_a_cycle = since_start_.seconds() / cycles;
  for (std::size_t index = 0; index < tasks_.size(); ++index) {
    parts_[index]->progress = tasks_[index].progress;
    parts_[index]->seconds += seconds_a_cycle * tasks_[index].cycles;
  }
  tasks_.clear();
  parts_.clear();
}

}  // namespace brood::svm
