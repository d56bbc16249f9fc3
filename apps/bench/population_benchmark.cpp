#include "apps/bench/population_benchmark.h"

#include <fmt/format.h>

#include <algorithm>
#include <barrier>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "engine/network.h"
#include "engine/stopwatch.h"
#include "ga/network/cost.h"
#include "ga/network/resident_data.h"
#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int max_wave_size = 64;

struct Entrant {
  std::string genome;
  Program program;
  double cost = 0;
};

/// Lets threads through in the order of their tickets, a limited number at a time.
class Turnstile {
 public:
  void open(int width) { admitted_ = width; }

  void enter(int ticket) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ticket < admitted_; });
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    ++admitted_;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int admitted_ = 0;
};

/// Networks that are in memory together, each with its thread.
class Wave {
 public:
  Wave(const PopulationBenchmark& benchmark, Device& device, ImageSpan images,
       std::span<const Entrant> entrants)
      : benchmark_(benchmark),
        device_(device),
        images_(images),
        entrants_(entrants),
        errors_(entrants.size()),
        everyone_(std::ssize(entrants) + 1) {}

  void add_times(PopulationTimes& times) {
    std::vector<std::jthread> threads;
    const auto time_phase = [this](int width) {
      turnstile_.open(width);
      const Stopwatch stopwatch;
      everyone_.arrive_and_wait();
      everyone_.arrive_and_wait();
      return stopwatch.seconds();
    };
    threads.reserve(entrants_.size());
    for (int ticket = 0; ticket < std::ssize(entrants_); ++ticket)
      threads.emplace_back(&Wave::take_part, this, ticket);
    times.setup_seconds += time_phase(std::ranges::max(benchmark_.lane_counts));
    for (std::size_t index = 0; index < times.seconds.size(); ++index) {
      if (benchmark_.timeline != nullptr) benchmark_.timeline->resume();
      times.seconds[index] += time_phase(benchmark_.lane_counts[index]);
      if (benchmark_.timeline != nullptr) benchmark_.timeline->pause();
    }
    time_phase(1);
    threads.clear();
    for (const std::exception_ptr& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
  }

 private:
  void take_part(int ticket) {
    const Entrant& entrant = entrants_[ticket];
    std::unique_ptr<Lane> lane;
    std::unique_ptr<Network> network;
    phase(ticket, [&] {
      lane = device_.make_lane(Sharing::population);
      network = std::make_unique<Network>(*lane, entrant.program, benchmark_.workload.seed);
      network->train(images_, benchmark_.warmup_steps);
    });
    for (std::size_t index = 0; index < benchmark_.lane_counts.size(); ++index) {
      phase(ticket, [&] { network->train(images_, benchmark_.steps); });
    }
    phase(ticket, [&] {
      if (network->diverged())
        throw std::runtime_error(fmt::format("{} diverged, so its time means nothing", entrant.genome));
    });
  }

  /// A thread that has failed still keeps step with the others.
  void phase(int ticket, const std::function<void()>& work) {
    everyone_.arrive_and_wait();
    turnstile_.enter(ticket);
    try {
      if (!errors_[ticket]) work();
    } catch (...) {
      errors_[ticket] = std::current_exception();
    }
    turnstile_.leave();
    everyone_.arrive_and_wait();
  }

  const PopulationBenchmark& benchmark_;
  Device& device_;
  ImageSpan images_;
  std::span<const Entrant> entrants_;
  std::vector<std::exception_ptr> errors_;
  std::barrier<> everyone_;
  Turnstile turnstile_;
};

std::vector<Entrant> costliest_first(const PopulationBenchmark& benchmark, Device& device,
                                     const ResidentData& resident) {
  const Target target = device.target(Sharing::population);
  std::vector<Entrant> entrants;
  for (const std::string& genome : benchmark.workload.genomes) {
    Program program = benchmark.workload.program(genome, target, resident.data().normalisation);
    if (program.arena_bytes > resident.free_bytes()) {
      throw OutOfMemory(fmt::format("{} needs {} bytes of memory and {} are available", genome,
                                    program.arena_bytes, resident.free_bytes()));
    }
    const double cost = estimated_cost(program, device.info());
    entrants.push_back({genome, std::move(program), cost});
  }
  std::ranges::stable_sort(entrants, std::greater{}, &Entrant::cost);
  return entrants;
}

std::size_t wave_size(std::span<const Entrant> waiting, std::int64_t free_bytes) {
  std::size_t size = 0;
  while (size < waiting.size() && size < max_wave_size && waiting[size].program.arena_bytes <= free_bytes) {
    free_bytes -= waiting[size++].program.arena_bytes;
  }
  return size;
}

}  // namespace

PopulationTimes time_population(const PopulationBenchmark& benchmark, Device& device, Reporter& reporter) {
  const Stopwatch stopwatch;
  if (benchmark.timeline != nullptr) benchmark.timeline->pause();
  const ResidentData resident = benchmark.workload.random_data(device);
  const std::vector<Entrant> entrants = costliest_first(benchmark, device, resident);
  PopulationTimes times{std::vector<double>(benchmark.lane_counts.size()), stopwatch.seconds()};
  for (std::span<const Entrant> waiting = entrants; !waiting.empty(); ++times.waves) {
    const std::size_t size = wave_size(waiting, resident.free_bytes());
    reporter.note(
        fmt::format("timing {} of the {} genomes on {}", size, entrants.size(), device.info().name));
    Wave(benchmark, device, resident.data().training, waiting.first(size)).add_times(times);
    waiting = waiting.subspan(size);
  }
  return times;
}

}  // namespace brood
