#include "ga/compare/lockstep.h"

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace brood {
namespace {

struct GivenUp : std::exception {};

class Meeting {
 public:
  explicit Meeting(int tasks) : busy_(tasks) {}

  void await_service() {
    std::unique_lock lock(mutex_);
    const int round = rounds_;
    ++waiting_;
    if (--busy_ == 0) all_idle_.notify_one();
    served_.wait(lock, [&] { return rounds_ > round || error_; });
    if (error_) throw GivenUp();
  }

  /// Runs one participant's part, and keeps the first error.
  void attend(const std::function<void()>& part) {
    std::exception_ptr error;
    try {
      part();
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(mutex_);
    --busy_;
    if (!error_) error_ = error;
    all_idle_.notify_one();
    if (error_) served_.notify_all();
  }

  void serve_until_done(const std::function<void()>& serve) {
    std::unique_lock lock(mutex_);
    while (true) {
      all_idle_.wait(lock, [&] { return busy_ == 0 || error_; });
      if (waiting_ == 0 || error_) return;
      serve();
      busy_ = waiting_;
      waiting_ = 0;
      ++rounds_;
      served_.notify_all();
    }
  }

  void rethrow() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable all_idle_;
  std::condition_variable served_;
  int busy_;
  int waiting_ = 0;
  int rounds_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void run_in_lockstep(int tasks, const std::function<void(int, const AwaitService&)>& task,
                     const std::function<void()>& serve) {
  Meeting meeting(tasks);
  const AwaitService await_service = [&] { meeting.await_service(); };
  std::vector<std::jthread> threads;
  meeting.attend([&] {
    for (int index = 0; index < tasks; ++index)
      threads.emplace_back([&, index] { meeting.attend([&] { task(index, await_service); }); });
    meeting.serve_until_done(serve);
  });
  threads.clear();
  meeting.rethrow();
}

}  // namespace brood
