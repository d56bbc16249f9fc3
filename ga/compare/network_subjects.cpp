// Searches for networks, which are either trained or looked up in a replay table.
#include <algorithm>

#include "ga/compare/subject.h"
#include "ga/network/image_run.h"
#include "ga/network/plan.h"
#include "ga/network/population_trainer.h"
#include "ga/network/preparation.h"
#include "ga/replay/search.h"
#include "ga/store/stored_data.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

class NetworkHeat : public Heat {
 public:
  void search(int index, int generations, const std::function<bool(int)>& goes_on, const Evaluate& evaluate,
              const Observe& observe) const override {
    Evolution evolution = evolutions_[index];
    evolution.generations = generations;
    evolution.goes_on = goes_on;
    evolve(species_[index], evolution, evaluate, observe);
  }

 protected:
  void enter(const Settings& settings, ImageShape image, int classes) {
    evolutions_.push_back(settings.evolution);
    species_.emplace_back(settings.space, image, classes);
  }

 private:
  std::vector<Evolution> evolutions_;
  std::vector<NetworkSpecies> species_;
};

class ReplayHeat final : public NetworkHeat {
 public:
  ReplayHeat(const ReplayTable& table, const std::vector<Entry>& entries) : table_(table) {
    for (const Entry& entry : entries) enter(parse_settings(entry.settings), table.image, table.classes);
  }

  bool scores_are_free() const override { return true; }
  void score(const std::vector<Order>& orders, const OnScored& on_scored,
             const OnProgress& on_progress) override {
    for (const Order& order : orders) on_scored(order, table_.score(order.genome));
    on_progress(1);
  }

 private:
  const ReplayTable& table_;
};

class TrainingHeat final : public NetworkHeat {
 public:
  void add(const Entry& entry, const DataSet& data, const Hardware& hardware, const fs::path& checkpoints) {
    const Settings settings = parse_settings(entry.settings);
    enter(settings, data.training->shape, data.classes());
    conditions_.push_back(entry.conditions);
    if (trainers_.contains(entry.conditions)) return;
    Reporter silent;
    fs::create_directories(checkpoints / entry.conditions);
    trainers_.try_emplace(entry.conditions, hardware, data, split_for_evaluation(settings, data, silent),
                          settings, checkpoints / entry.conditions);
  }

  void score(const std::vector<Order>& orders, const OnScored& on_scored,
             const OnProgress& on_progress) override {
    std::vector<PopulationTrainer::Part> parts;
    for (auto& [conditions, trainer] : trainers_) {
      const int search = static_cast<int>(std::ranges::find(conditions_, conditions) - conditions_.begin());
      parts.push_back({&trainer, {}, [&on_scored, search](const std::string& genome, const Score& score) {
                         on_scored({search, genome}, score);
                       }});
      for (const Order& order : orders) {
        if (conditions_[order.search] == conditions) parts.back().genomes.push_back(order.genome);
      }
    }
    PopulationTrainer::train_together(parts, on_progress);
  }

 private:
  std::vector<std::string> conditions_;  ///< by search
  std::map<std::string, PopulationTrainer> trainers_;
};

class NetworkSubject : public Subject {
 public:
  SearchSize size_of(const SettingValues& planned) const override {
    const Evolution evolution = parse_settings(planned).evolution;
    return {evolution.population, evolution.generations};
  }
};

class ReplaySubject final : public NetworkSubject {
 public:
  ReplaySubject(const fs::path& table, std::optional<int> budget, const Hardware& hardware)
      : table_(read_replay_table(table)), budget_(budget), hardware_(hardware) {}

  SettingValues plan(const SettingValues& given) override { return plan_replay(table_, given, budget_); }
  int most_evaluations() const override { return table_.most_evaluations(); }

  Facts facts(const NewComparison& request, const SettingValues& /*planned*/) override {
    return common_facts(request.kind, request.data, fingerprint(table_), request.settings,
                        request.device_names, hardware_);
  }
  void reload(RunStore& store, const fs::path& moved) override {
    accept_data(store, moved, fingerprint(table_));
  }

  int replications_at_once(int /*genomes*/) const override { return 4; }
  std::unique_ptr<Heat> open(const std::vector<Entry>& entries, RunStore& /*store*/) override {
    return std::make_unique<ReplayHeat>(table_, entries);
  }

 private:
  ReplayTable table_;
  std::optional<int> budget_;
  const Hardware& hardware_;
};

class TrainingSubject final : public NetworkSubject {
 public:
  TrainingSubject(fs::path path, std::optional<int> budget, const Hardware& hardware, Reporter& reporter)
      : path_(std::move(path)), budget_(budget), hardware_(hardware), reporter_(reporter) {}

  SettingValues plan(const SettingValues& given) override {
    const SettingValues unresolved = with_preset(given, hardware_.default_preset());
    if (parse_settings(unresolved).time_budget > 0)
      throw BadInput("time-budget: variants are compared at equal evaluations; give --evaluations or --work");
    const std::shared_ptr<const DataSet> data = data_for(unresolved);
    SettingValues values = resolve_settings(given, hardware_.default_preset(), *data);
    loaded_.try_emplace(loading_of(values), data);
    if (budget_) suit_population(values, *budget_);
    values = plan_search(values, problem_of(parse_settings(values), *data, hardware_));
    Reporter silent;
    split_for_evaluation(parse_settings(values), *data, silent);
    return values;
  }

  Facts facts(const NewComparison& request, const SettingValues& planned) override {
    return image_facts(request.kind, path_, *data_for(planned), request.settings, request.device_names,
                       hardware_);
  }
  void reload(RunStore& store, const fs::path& moved) override {
    loaded_[loading_of(store.settings())] =
        std::make_shared<const DataSet>(reload_images(store, moved, hardware_, reporter_));
  }

  int replications_at_once(int genomes) const override {
    constexpr int genomes_per_lane = 8;  // so that the last trainings of a generation leave few lanes idle
    constexpr int most = 4;              // each has its own copy of the images
    const int lanes = hardware_.lanes_on(hardware_.first()) * static_cast<int>(hardware_.devices.size());
    return std::min((genomes_per_lane * lanes - 1) / genomes + 1, most);
  }
  std::unique_ptr<Heat> open(const std::vector<Entry>& entries, RunStore& store) override {
    auto heat = std::make_unique<TrainingHeat>();
    for (const Entry& entry : entries)
      heat->add(entry, *data_for(entry.settings), hardware_, store.checkpoint_folder());
    return heat;
  }

 private:
  static std::string loading_of(const SettingValues& values) {
    return values.at("image-size") + " " + values.at("test-share");
  }

  std::shared_ptr<const DataSet> data_for(const SettingValues& values) {
    std::shared_ptr<const DataSet>& data = loaded_[loading_of(values)];
    if (!data) data = std::make_shared<const DataSet>(load_and_report(path_, values, hardware_, reporter_));
    return data;
  }

  fs::path path_;
  std::optional<int> budget_;
  const Hardware& hardware_;
  Reporter& reporter_;
  std::map<std::string, std::shared_ptr<const DataSet>> loaded_;
};

}  // namespace

std::unique_ptr<Subject> network_subject(fs::path images, std::optional<int> budget, const Hardware& hardware,
                                         Reporter& reporter) {
  return std::make_unique<TrainingSubject>(std::move(images), budget, hardware, reporter);
}

std::unique_ptr<Subject> replay_subject(const fs::path& table, std::optional<int> budget,
                                        const Hardware& hardware) {
  return std::make_unique<ReplaySubject>(table, budget, hardware);
}

}  // namespace brood
