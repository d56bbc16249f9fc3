// Searches for a support vector machine. Each replication has a solver of its own, and several run at once.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <set>

#include "engine/svm/task_pool.h"
#include "ga/compare/subject.h"
#include "ga/store/stored_data.h"
#include "ga/svm/cross_validator.h"
#include "ga/svm/search.h"
#include "ga/svm/summary.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

/// The solvers that work at once. On a CPU they divide the threads between them.
int solvers_at_once(const Hardware& hardware) {
  constexpr int most = 4;
  if (hardware.first().info().kind != "cpu") return most;
  return std::gcd(svm::threads_or_all(hardware.lanes), most);
}

/// The one that `brood svm` would search.
SearchProblem problem_of(const LabelledTable& data, const SvmSettings& settings) {
  return pose_search(data, divide_rows(data, settings).split.training, settings);
}

class SvmHeat final : public Heat {
 public:
  SvmHeat(const Hardware& hardware, std::size_t solvers) : hardware_(hardware), solvers_(solvers) {}

  void add(const Entry& entry, SvmSettings settings, const LabelledTable& data) {
    Group& group = groups_[entry.conditions];
    if (!group.validator) {
      svm::Options& solver = settings.solver;
      solver.threads = std::max(svm::threads_or_all(hardware_.lanes) / solvers_at_once(hardware_), 1);
      if (solver.memory_bytes == 0) solver.memory_bytes = hardware_.first().info().memory_bytes / 2;
      solver.memory_bytes = std::max<std::int64_t>(solver.memory_bytes / solvers_, 1);
      SearchProblem problem = problem_of(data, settings);
      group.features = std::move(problem.groups);
      group.balanced_fitness = settings.balanced_fitness;
      group.validator.emplace(hardware_.first(), std::move(problem.set), settings, problem.originals);
    }
    searches_.push_back({settings, {settings.genes, group.features}, &group});
  }

  void search(int index, int generations, const std::function<bool(int)>& goes_on, const Evaluate& evaluate,
              const Observe& observe) const override {
    SvmSettings settings = searches_[index].settings;
    settings.evolution.generations = generations;
    settings.evolution.goes_on = goes_on;
    search_svm(settings, searches_[index].space, evaluate, observe);
  }

  std::string key(int index, const std::string& genome) const override {
    const svm::Setting setting = searches_[index].space.decode(genome);
    const svm::Kernel& kernel = setting.kernel;
    return fmt::format("{} {} {} {} {} {} {}", setting.cost, kernel.gamma, kernel.mix, kernel.degree,
                       kernel.offset, kernel.scale, fmt::join(setting.mask, ""));
  }

  void score(const std::vector<Order>& orders, const OnScored& on_scored,
             const OnProgress& on_progress) override {
    struct GivenUp : std::exception {};
    std::map<Group*, std::vector<Order>> by_group;
    for (const Order& order : orders) by_group[searches_[order.search].group].push_back(order);
    std::mutex mutex;
    double scored = 0;
    svm::TaskPool pool(solvers_at_once(hardware_));
    const auto solve = [&](Group& group, const std::vector<Order>& own) {
      std::vector<svm::Setting> settings(own.size());
      std::ranges::transform(own, settings.begin(), [&](const Order& order) {
        return searches_[order.search].space.decode(order.genome);
      });
      const auto on_result = [&](int index, const CrossValidation& result) {
        const std::lock_guard lock(mutex);
        on_scored(own[index], score_of(result, group.balanced_fitness));
        on_progress(++scored / static_cast<double>(orders.size()));
      };
      group.validator.value().validate(settings, on_result, [&](double /*done*/) {
        if (pool.stopping()) throw GivenUp();
      });
    };
    for (const auto& work : by_group)
      pool.add_last([solve, &work](int /*worker*/) { solve(*work.first, work.second); });
    while (!pool.wait()) {
    }
  }

 private:
  /// The searches that share their scores.
  struct Group {
    std::vector<FeatureGroup> features;
    bool balanced_fitness = false;
    std::optional<CrossValidator> validator;
  };
  struct Search {
    SvmSettings settings;
    SvmSpace space;
    Group* group;
  };

  const Hardware& hardware_;
  std::size_t solvers_;  ///< they divide the memory
  std::map<std::string, Group> groups_;
  std::vector<Search> searches_;
};

class SvmSubject final : public Subject {
 public:
  SvmSubject(fs::path path, const Hardware& hardware, Reporter& reporter)
      : path_(std::move(path)), hardware_(hardware), reporter_(reporter) {}

  SettingValues plan(const SettingValues& given) override {
    SettingValues values = resolve_svm_settings(given);
    const SvmSettings settings = svm_settings().parse(values);
    const bool is_first = tables_.empty();
    const LabelledTable& data = table_for(values);
    const SearchProblem problem = problem_of(data, settings);
    if (is_first) {
      for (const std::string& line : summarise(data, problem.encoding, settings)) reporter_.note(line);
    }
    return values;
  }

  SearchSize size_of(const SettingValues& planned) const override {
    const SvmSettings settings = svm_settings().parse(planned);
    return {settings.evolution.population, planned_generations(settings)};
  }

  Facts facts(const NewComparison& request, const SettingValues& planned) override {
    return common_facts(request.kind, path_, fingerprint_for(planned), request.settings, request.device_names,
                        hardware_);
  }
  void reload(RunStore& store, const fs::path& moved) override {
    accept_data(store, moved, fingerprint_for(store.settings()));
    compare_platform(store, hardware_, reporter_);
  }

  /// Twice the solvers that work at once, so that one that ends its generation early finds another.
  int replications_at_once(int /*genomes*/) const override { return 2 * solvers_at_once(hardware_); }

  std::unique_ptr<Heat> open(const std::vector<Entry>& entries, RunStore& /*store*/) override {
    std::set<std::string> conditions;
    for (const Entry& entry : entries) conditions.insert(entry.conditions);
    auto heat = std::make_unique<SvmHeat>(hardware_, conditions.size());
    for (const Entry& entry : entries)
      heat->add(entry, svm_settings().parse(entry.settings), table_for(entry.settings));
    return heat;
  }

 private:
  const LabelledTable& table_for(const SettingValues& values) {
    SettingValues reading;
    for (const Setting& setting : svm_settings().settings()) {
      const std::string name(setting.name);
      if (setting.topic == Topic::general && name != "seed" && name != "preset")
        reading[name] = values.at(name);
    }
    if (!tables_.contains(reading))
      tables_.emplace(reading, read_training_table(path_, svm_settings().parse(values)));
    return tables_.at(reading);
  }

  std::string fingerprint_for(const SettingValues& values) {
    return fmt::format("{:016x}", fingerprint(table_for(values).table));
  }

  fs::path path_;
  const Hardware& hardware_;
  Reporter& reporter_;
  std::map<SettingValues, LabelledTable> tables_;
};

}  // namespace

std::unique_ptr<Subject> svm_subject(fs::path table, const Hardware& hardware, Reporter& reporter) {
  return std::make_unique<SvmSubject>(std::move(table), hardware, reporter);
}

}  // namespace brood
