#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace brood::svm {

/// Threads for tasks that add further tasks. A failure, or the pool's end, drops those that have not begun.
class TaskPool {
 public:
  /// `worker` is below the number of threads, and runs one task at a time.
  using Task = std::function<void(int worker)>;

  explicit TaskPool(int threads);
  ~TaskPool();
  TaskPool(const TaskPool&) = delete;
  TaskPool& operator=(const TaskPool&) = delete;

  int threads() const { return static_cast<int>(workers_.size()); }
  void add_first(Task task);
  void add_last(Task task);
  /// Waits a twentieth of a second at most, and returns whether all tasks have ended. Rethrows a failure.
  bool wait();
  /// Long tasks should end early once this is set.
  const std::atomic<bool>& stopping() const { return stopping_; }

 private:
  void work(int worker);
  void stop();

  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable ended_;
  std::deque<Task> tasks_;
  int running_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> stopping_ = false;
  std::vector<std::thread> workers_;
};

/// `threads`, or if that is 0 the cores that this process may use.
int threads_or_all(int threads);

}  // namespace brood::svm
