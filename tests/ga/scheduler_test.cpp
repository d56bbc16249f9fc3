#include "ga/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <latch>

#include "ga/network/cost.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Fails the test if any thread but its maker uses or destroys it.
class IdleLane final : public Lane {
 public:
  ~IdleLane() override { EXPECT_EQ(std::this_thread::get_id(), maker_); }
  std::unique_ptr<Arena> allocate(std::int64_t /*bytes*/) override {
    EXPECT_EQ(std::this_thread::get_id(), maker_);
    return nullptr;
  }

 private:
  std::thread::id maker_ = std::this_thread::get_id();
};

struct IdleDevice final : Device {
  std::atomic<int> lanes_made = 0;

  DeviceInfo info() const override { return {}; }
  Target target(Sharing /*sharing*/) override { return {}; }
  std::unique_ptr<DeviceImages> upload(std::shared_ptr<const ImageSet> /*images*/) override {
    return nullptr;
  }
  std::unique_ptr<Lane> make_lane(Sharing /*sharing*/) override {
    ++lanes_made;
    return std::make_unique<IdleLane>();
  }
};

Job job(double cost, std::int64_t bytes, const std::function<void()>& work) {
  return {cost, bytes,
          [work](Lane& lane, int, const std::stop_token&) {
            lane.allocate(0);
            work();
          },
          [](const std::string& cause) { ADD_FAILURE() << "turned away: " << cause; }};
}

TEST(Scheduler, StartsTheCostliestFirst) {
  IdleDevice device;
  std::vector<int> order;
  std::vector<Job> jobs;
  for (const int cost : {2, 9, 1, 5}) jobs.push_back(job(cost, 1, [&, cost] { order.push_back(cost); }));
  Scheduler({{&device, 1, 10}}).run(jobs);
  EXPECT_EQ(order, (std::vector{9, 5, 2, 1}));
}

TEST(Scheduler, FillsEveryLaneOfEveryDeviceAndKeepsTheLanes) {
  IdleDevice first;
  IdleDevice second;
  Scheduler scheduler({{&first, 3, 10}, {&second, 2, 10}});
  std::barrier all_at_once(5);
  for (int generation = 0; generation < 3; ++generation) {
    scheduler.run(std::vector(5, job(1, 1, [&] { all_at_once.arrive_and_wait(); })));
  }
  EXPECT_EQ(first.lanes_made, 3);
  EXPECT_EQ(second.lanes_made, 2);
}

TEST(Scheduler, StaysWithinTheMemoryAndTurnsAwayWhatCanNeverFit) {
  IdleDevice device;
  std::atomic<int> in_use = 0;
  std::atomic<int> finished = 0;
  std::vector<Job> jobs;
  for (int index = 0; index < 40; ++index) {
    const int bytes = 1 + index % 10;
    jobs.push_back(job(index, bytes, [&, bytes] {
      EXPECT_LE(in_use += bytes, 10);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      in_use -= bytes;
      ++finished;
    }));
  }
  std::string cause;
  jobs.push_back(job(1, 11, [] { ADD_FAILURE() << "it ran"; }));
  jobs.back().turn_away = [&](const std::string& text) { cause = text; };
  Scheduler({{&device, 8, 10}}).run(jobs);
  EXPECT_EQ(finished, 40);
  EXPECT_EQ(cause, "needs 11 bytes of memory and 10 are available");
}

TEST(Scheduler, RetriesAloneBeforeItBlamesAJobForMemory) {
  IdleDevice device;
  std::atomic<int> running = 0;
  std::vector<Job> jobs(10, job(1, 1, [&] {
                          ++running;
                          std::this_thread::sleep_for(std::chrono::milliseconds(2));
                          --running;
                        }));
  int crowded_tries = 0;
  jobs.push_back(job(2, 1, [&] {
    if (++crowded_tries == 1) throw OutOfMemory("crowded");
    EXPECT_EQ(running, 0);
  }));
  std::vector<std::string> causes;
  jobs.push_back(job(2, 1, [] { throw OutOfMemory("hopeless"); }));
  jobs.back().turn_away = [&](const std::string& cause) { causes.push_back(cause); };
  Scheduler({{&device, 4, 10}}).run(jobs);
  EXPECT_EQ(crowded_tries, 2);
  EXPECT_EQ(causes, std::vector<std::string>{"hopeless"});
}

TEST(Scheduler, AnErrorStopsTheOthersAndIsThrown) {
  IdleDevice device;
  std::latch both_started(2);
  std::vector<Job> jobs{job(3, 1,
                            [&] {
                              both_started.arrive_and_wait();
                              throw DeviceFault("broken");
                            }),
                        job(1, 1, [] { ADD_FAILURE() << "it started after the error"; })};
  jobs.push_back({2, 1, [&](Lane&, int, const std::stop_token& stop) {
                    both_started.arrive_and_wait();
                    while (!stop.stop_requested()) std::this_thread::yield();
                    throw std::logic_error("only a consequence");
                  }});
  EXPECT_THROW(Scheduler({{&device, 2, 10}}).run(jobs), DeviceFault);
}

TEST(Cost, CountsMemoryTrafficAsWellAsArithmetic) {
  const auto program = [](std::string_view genome) {
    return compile(parse_architecture(genome), {.image = {3, 32, 32}, .classes = 10});
  };
  const Program narrow = program("R16x10");
  const Program wide = program("B8x1-Pmax-Pmax-Pmax-B256x2");
  ASSERT_LT(narrow.flops(), wide.flops());
  EXPECT_GT(estimated_cost(narrow, {"cuda"}), 2 * estimated_cost(wide, {"cuda"}));
  // Twice the width is twice the traffic, and four times the arithmetic.
  EXPECT_GT(estimated_cost(program("B512x1"), {"cuda"}), 3 * estimated_cost(program("B256x1"), {"cuda"}));
}

}  // namespace
}  // namespace brood
