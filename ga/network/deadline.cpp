#include "ga/network/deadline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/inference/latency.h"
#include "ga/network/speed.h"

namespace brood {
namespace {

/// A run aims to end at this share of its budget, less the time that writing its files may take.
constexpr double aim = 0.985;
constexpr double writing_seconds = 0.1;

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return seconds < 72 * 3600 ? fmt::format("{:.1f} h", seconds / 3600)
                             : fmt::format("{:.0f} days", seconds / 86400);
}

/// The work without which there is no model: one generation, a step in each leg, and the test.
double least_work(const Settings& settings, const Problem& problem, int test_images,
                  const std::optional<Architecture>& genome) {
  const Forecast work = forecast(settings, problem, genome);
  const double testing = forward_share * test_images * work.size;
  return work.generation + testing +
         (settings.final_epochs ? work.final_training : work.size * training_legs * settings.batch.least);
}

}  // namespace

SettingValues plan_run(SettingValues values, const Problem& problem, int test_images,
                       const std::optional<Architecture>& genome, Device& device, const Stopwatch& started,
                       Reporter& reporter) {
  const double budget = parse_settings(values).time_budget;
  const double probe_seconds = std::clamp(budget / 500, 0.1, 0.5);
  const auto seconds_left = [&] { return aim * budget - writing_seconds - started.seconds(); };
  if (budget > 0 && seconds_left() < probe_seconds) {
    throw BadInput(
        fmt::format("time-budget {} is too short: loading took {:.2g} s, which leaves none to train",
                    values.at("time-budget"), started.seconds()));
  }
  const double speed = measure_speed(device, problem, probe_seconds);
  const double left = seconds_left();
  if (budget > 0) values["work"] = fmt::format("{:.3g}", std::clamp(speed * left, 1e9, 9e18));
  if (genome) {
    values["search-share"] = std::to_string(0);
  } else {
    const auto latency = [&](const Architecture& network) {
      return measure_latency(network, problem.image, problem.classes, device);
    };
    values = plan_search(values, problem, latency, reporter);
  }

  const Settings settings = parse_settings(values);
  if (budget == 0) {
    const Forecast work = forecast(settings, problem, genome);
    const double total = work.generation * settings.evolution.generations + work.race + work.final_training;
    reporter.note(
        fmt::format("expect about {}; --time-budget sets the time instead", duration_text(total / speed)));
  } else if (const double least = least_work(settings, problem, test_images, genome) / speed; least > left) {
    throw BadInput(fmt::format(
        "time-budget {} is too short: loading, the least training with these settings and the test need "
        "about {} here",
        values.at("time-budget"), duration_text((started.seconds() + least + writing_seconds) / aim)));
  }
  return values;
}

Pacer pace_to_deadline(double budget, double closing_steps, bool may_stretch, RunStore& store,
                       RunClock& clock) {
  // Of the legs trained in this sitting, each counting half as much as the next.
  struct Recent {
    double steps = 0;
    double seconds = 0;
    std::optional<double> leg_started;
  };
  return [=, &store, &clock, recent = Recent{}, previous = std::int64_t{0}](int leg, int legs,
                                                                            std::int64_t planned) mutable {
    const std::string name = fmt::format("leg.{}", leg);
    if (const std::string stored = store.fact(name); !stored.empty()) {
      clock.write_off();
      return previous = std::stoll(stored);
    }

    const double now = clock.seconds();
    auto steps = static_cast<double>(leg == 0 ? planned : previous);
    if (recent.leg_started) {
      recent.steps = recent.steps / 2 + static_cast<double>(previous);
      recent.seconds = recent.seconds / 2 + now - *recent.leg_started;
      steps = ((aim * budget - writing_seconds - now) * recent.steps / recent.seconds - closing_steps) /
              (legs - leg);
    }
    previous = std::max<std::int64_t>(std::llround(steps), 1);
    if (!may_stretch) previous = std::min(previous, planned);
    recent.leg_started = now;
    clock.charge("final training");
    store.set_fact(name, std::to_string(previous));
    store.commit();
    return previous;
  };
}

}  // namespace brood
