#include "engine/svm/task_pool.h"

#include <utility>

#include "engine/cpu/machine.h"

namespace brood::svm {

TaskPool::TaskPool(int threads) {
  try {
    for (int worker = 0; worker < threads; ++worker) workers_.emplace_back(&TaskPool::work, this, worker);
  } catch (...) {
    stop();
    throw;
  }
}

TaskPool::~TaskPool() { stop(); }

void TaskPool::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  added_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void TaskPool::add_first(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_front(std::move(task));
  added_.notify_one();
}

void TaskPool::add_last(Task task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  added_.notify_one();
}

bool TaskPool::wait() {
  std::unique_lock lock(mutex_);
  const bool ended = ended_.wait_for(lock, std::chrono::milliseconds(50),
                                     [&] { return failure_ || (tasks_.empty() && running_ == 0); });
  if (failure_) std::rethrow_exception(failure_);
  return ended;
}

void TaskPool::work(int worker) {
  std::unique_lock lock(mutex_);
  while (true) {
    added_.wait(lock, [&] { return stopping_ || !tasks_.empty(); });
    if (stopping_) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      std::exchange(task, nullptr)(worker);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    --running_;
    if (failure && !failure_) {
      failure_ = failure;
      stopping_ = true;
    }
    if (failure_ || (tasks_.empty() && running_ == 0)) ended_.notify_one();
  }
}

int threads_or_all(int threads) {
  static const int cores = cpu::inspect_machine().cores;
  return threads > 0 ? threads : cores;
}

}  // namespace brood::svm
