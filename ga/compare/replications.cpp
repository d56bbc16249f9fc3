#include "ga/compare/replications.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/hash.h"
#include "ga/compare/lockstep.h"
#include "ga/genetic/allowance.h"

namespace brood {
namespace {

/// Its conditions and its key.
using Evaluation = std::pair<std::string, std::string>;

Entry entry_of(const Contender& contender, int replication, std::string_view kind) {
  Entry entry{contender.settings};
  entry.settings["seed"] = std::to_string(contender.seed(replication));
  std::uint64_t digest = 0;
  for (const auto& [name, value] : scoring_settings(entry.settings, kind))
    digest = hash_text(value, hash_text(name, digest));
  entry.conditions = fmt::format("{:016x}", digest);
  return entry;
}

void refuse_failures(const Contender& contender, const Population& newborn) try {
  require_a_success(newborn);
} catch (const std::runtime_error& error) {
  throw std::runtime_error(fmt::format("variant {}: {}", contender.variant.label, error.what()));
}

/// Some replications, from their first generation to their last.
class HeatRun {
 public:
  HeatRun(Comparison& comparison, int replications, Subject& subject, RunStore& store, RunClock& clock,
          Reporter& reporter)
      : comparison_(comparison),
        first_(static_cast<int>(comparison.trials.size())),
        store_(store),
        clock_(clock),
        reporter_(reporter) {
    for (int replication = first_; replication < first_ + replications; ++replication) {
      for (const Contender& contender : comparison.contenders)
        entries_.push_back(entry_of(contender, replication, comparison.kind));
    }
    searches_.resize(entries_.size());
    heat_ = subject.open(entries_, store);
  }

  void run() {
    run_in_lockstep(
        static_cast<int>(searches_.size()),
        [this](int index, const AwaitService& await) { search(index, await); }, [this] { score_waiting(); });
    for (std::size_t index = 0; index < searches_.size(); ++index) {
      if (index % comparison_.contenders.size() == 0) comparison_.trials.emplace_back();
      comparison_.trials.back().push_back(std::move(searches_[index].trial));
    }
    comparison_.evaluations += std::ssize(known_);
    store_trials(store_, comparison_, first_);
    clock_.charge("searches");
  }

 private:
  struct Search {
    Population* waiting = nullptr;
    int spent = 0;
    Trial trial;
  };

  void search(int index, const AwaitService& await_service) {
    const Contender& contender = comparison_.contenders[index % comparison_.contenders.size()];
    Search& state = searches_[index];
    Allowance allowance(comparison_.budget,
                        [&](const std::string& genome) { return heat_->key(index, genome); });
    Score best;
    bool cut = false;
    const auto evaluate = [&](Population& newborn) {
      const std::size_t born = newborn.size();
      const std::vector<int> spent = allowance.charge(newborn);
      cut = newborn.size() < born;
      state.waiting = &newborn;
      state.spent = allowance.spent();
      await_service();
      for (std::size_t place = 0; place < newborn.size(); ++place) {
        const Score& score = newborn[place].score;
        if (!score.fitness || !beats(score, best)) continue;
        best = score;
        state.trial.improvements.push_back({spent[place], *score.fitness});
      }
      if (!best.fitness) refuse_failures(contender, newborn);
    };
    const auto observe = [&](const Generation& generation) {
      std::vector<Standing>& standings = state.trial.generations;
      // Parents fill the places of a generation that was cut, which would pass for elitism.
      const std::optional<double> population_best =
          cut && !standings.empty()
              ? standings.back().population_best
              : std::ranges::min_element(generation.survivors, ranks_before, &Individual::score)
                    ->score.fitness;
      standings.push_back({allowance.spent(), best.fitness.value(), population_best});
    };
    heat_->search(
        index, contender.generations, [&](int /*generation*/) { return allowance.goes_on(); }, evaluate,
        observe);
  }

  Evaluation evaluation_of(int index, const std::string& genome) const {
    return {entries_[index].conditions, heat_->key(index, genome)};
  }

  void score_waiting() {
    std::vector<std::pair<Individual*, const Score*>> answers;
    std::vector<Heat::Order> orders;
    double spent = 0;
    for (int index = 0; index < std::ssize(searches_); ++index) {
      Population* const newborn = std::exchange(searches_[index].waiting, nullptr);
      spent += newborn != nullptr ? searches_[index].spent : comparison_.budget;
      if (newborn == nullptr) continue;
      for (Individual& one : *newborn) {
        const auto [place, is_new] = known_.try_emplace(evaluation_of(index, one.genome));
        answers.emplace_back(&one, &place->second);
        if (!is_new) continue;
        const auto& [conditions, key] = place->first;
        if (const auto stored =
                heat_->scores_are_free() ? std::nullopt : store_.find_score(conditions, key)) {
          place->second = *stored;
        } else {
          orders.push_back({index, one.genome});
        }
      }
    }
    const double before = std::exchange(spent_, spent);
    if (!orders.empty()) {
      heat_->score(
          orders, [this](const Heat::Order& order, const Score& score) { keep(order, score); },
          [&](double done) { report(before + done * (spent - before)); });
    }
    for (const auto& [one, score] : answers) one->score = *score;
  }

  void keep(const Heat::Order& order, const Score& score) {
    const Evaluation ended = evaluation_of(order.search, order.genome);
    known_.at(ended) = score;
    if (heat_->scores_are_free()) return;
    clock_.charge("searches");
    store_.add_score(ended.first, ended.second, score);
  }

  void report(double spent) {
    const double replications =
        spent / comparison_.budget / static_cast<double>(comparison_.contenders.size());
    reporter_.progress("comparing", (first_ + replications) / comparison_.replications);
  }

  Comparison& comparison_;
  int first_;
  RunStore& store_;
  RunClock& clock_;
  Reporter& reporter_;
  std::vector<Entry> entries_;
  std::vector<Search> searches_;
  std::unique_ptr<Heat> heat_;
  std::map<Evaluation, Score> known_;
  double spent_ = 0;  ///< by all searches, counting the whole budget of one that has ended
};

}  // namespace

void run_replications(Comparison& comparison, Subject& subject, RunStore& store, RunClock& clock,
                      Reporter& reporter) {
  int genomes = 0;
  for (const Contender& contender : comparison.contenders)
    genomes += subject.size_of(contender.settings).population;
  while (std::ssize(comparison.trials) < comparison.replications) {
    const int left = comparison.replications - static_cast<int>(comparison.trials.size());
    HeatRun(comparison, std::min(left, subject.replications_at_once(genomes)), subject, store, clock,
            reporter)
        .run();
  }
}

}  // namespace brood
