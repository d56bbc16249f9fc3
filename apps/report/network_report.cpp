#include "apps/report/network_report.h"

#include <algorithm>

#include "apps/report/ancestry.h"
#include "apps/report/data_cards.h"
#include "apps/report/network_cards.h"
#include "apps/report/network_drawing.h"
#include "apps/report/parts/matrix.h"
#include "apps/report/parts/wording.h"
#include "apps/report/run_cards.h"
#include "ga/network/settings.h"
#include "ga/settings/values.h"
#include "ga/store/sitting.h"

namespace brood::report {
namespace {

class NetworkReport {
 public:
  explicit NetworkReport(RunStore& store)
      : store_(store),
        searches_(store.fact("kind") == "search"),
        result_(store.result()),
        search_(store, std::identity{}),
        rounds_(store.rounds()),
        accuracy_name_(store.settings().at("fitness") == "balanced" ? "balanced validation accuracy"
                                                                    : "validation accuracy"),
        classes_(stored_classes(store)),
        image_(parse_image_shape(store.fact("image"))),
        winner_(find_winner()),
        genome_(result_              ? result_->genome
                : winner_ != nullptr ? winner_->genome
                                     : store.fact("genome")) {}

  Page page() {
    Page page = begin_page(store_, result_.has_value());
    page.headline = headline();
    page.figures = figures();
    page.cards = cards();
    return page;
  }

 private:
  const Individual* find_winner() const {
    const Individual* winner = result_ ? search_.find(result_->genome) : search_.fittest();
    return winner != nullptr && sound_fitness(*winner) ? winner : nullptr;
  }

  /// From the winner's longest training before the final one.
  KeyFigure validation_figure() const {
    KeyFigure figure{"Validation", percent(winner_->score.accuracy.value()), "after a short training"};
    for (const Round& round : rounds_) {
      const auto entrant = std::ranges::find(round.entrants, genome_, &Individual::genome);
      if (entrant == round.entrants.end() || !entrant->score.accuracy) continue;
      figure.value = percent(*entrant->score.accuracy);
      figure.remark = "in its last round of the race";
    }
    return figure;
  }

  std::string fitness_meaning() const {
    const auto adjusted = [](const Individual& one) { return one.score.fitness != one.score.accuracy; };
    return accuracy_name_ +
           (std::ranges::any_of(search_.history(), adjusted) ? ", adjusted for its cost" : "");
  }

  std::int64_t test_images() const {
    std::int64_t images = 0;
    for (const Confusion& cell : result_->confusion) images += cell.count;
    return images;
  }

  Markup headline() {
    const std::string data = data_name(store_);
    if (result_) {
      const Markup network = html("{} network of {} parameters", searches_ ? "The search found a" : "A",
                                  grouped(result_->parameters));
      if (!result_->test_accuracy) return html("{} for {}, which has no test images.", network, data);
      return html("{} {}classifies <b>{}</b> of {} from {} correctly.", network, searches_ ? "that " : "",
                  percent(*result_->test_accuracy), counted(test_images(), "test image"), data);
    }
    if (!searches_) return html("The training on {} has no result yet.", data);
    if (winner_ == nullptr) return html("The search on {} has no score yet.", data);
    return html("So far, the fittest network for {} has a {} of <b>{}</b>.", data, accuracy_name_,
                percent(winner_->score.accuracy.value()));
  }

  std::vector<KeyFigure> figures() {
    std::vector<KeyFigure> figures;
    if (result_ && result_->test_accuracy) {
      figures.push_back({"Test accuracy", percent(*result_->test_accuracy),
                         percent(balanced_accuracy(result_->confusion)) + " balanced"});
    }
    if (winner_ != nullptr) figures.push_back(validation_figure());
    if (result_ || winner_ != nullptr) {
      const auto size = [](const auto& network) {
        return KeyFigure{"Parameters", compact(static_cast<double>(network.parameters)),
                         compact(static_cast<double>(network.flops)) + " FLOPs per image"};
      };
      figures.push_back(result_ ? size(*result_) : size(winner_->score));
    }
    if (searches_) figures.push_back(evaluations_figure(search_, "Networks tried"));
    figures.push_back(time_figure(store_));
    return figures;
  }

  Card strategies_card() const {
    const std::vector<StoredGeneration>& generations = search_.generations();
    const bool changed =
        std::ranges::adjacent_find(generations, std::not_equal_to{},
                                   &StoredGeneration::strategy_probabilities) != generations.end();
    return {
        "Mutation strategies",
        fmt::format("The chance that a mutation uses each of them.{}", changed ? "" : " None has changed."),
        probabilities_chart(search_)};
  }

  std::vector<Card> cards() {
    std::vector<Card> cards;
    if (!genome_.empty()) {
      const char* title = !searches_ ? "The network"
                          : result_  ? "The winning network"
                                     : "The fittest network so far";
      cards.push_back(network_card(title, genome_, image_, static_cast<int>(classes_.size())));
    }
    if (winner_ != nullptr) {
      cards.push_back(fitness_card(search_, "Fitness by generation", "network", fitness_meaning()));
      cards.push_back(front_card(search_, CostKind::parameters, *winner_, accuracy_name_));
    }
    if (result_) {
      cards.push_back(confusion_card(classes_, result_->confusion, "test image"));
      cards.push_back(mistakes_card(*result_, image_, classes_));
      cards.push_back(learning_curve_card(*result_));
    }
    if (winner_ != nullptr) {
      cards.push_back(front_card(search_, winner_->score.latency ? CostKind::latency : CostKind::flops,
                                 *winner_, accuracy_name_));
      cards.push_back(ancestry_card(search_, *winner_));
      cards.push_back(descent_card(search_, *winner_));
      cards.push_back(strategies_card());
      cards.push_back(race_card(rounds_, result_ ? genome_ : ""));
    }
    cards.push_back(audit_card(store_));
    cards.push_back(time_card(store_));
    cards.push_back(failures_card(search_, "network"));
    cards.push_back(repeat_card(store_, options()));
    return cards;
  }

  SettingValues options() {
    SettingValues given = settings_given_to(store_);
    // An extension sets the generations, after which each `auto` would be planned differently.
    if (searches_) return store_.fact("extended").empty() ? given : unlike_preset(store_, search_settings());
    // A settings file may have given `train` settings for which it has no flag.
    for (const Setting& setting : search_settings().settings()) {
      if (setting.topic == Topic::space || setting.topic == Topic::evolution ||
          setting.topic == Topic::evaluation) {
        given.erase(std::string(setting.name));
      }
    }
    given["genome"] = genome_;
    return given;
  }

  RunStore& store_;
  bool searches_;
  std::optional<FinalResult> result_;
  SearchRecord search_;
  std::vector<Round> rounds_;
  std::string accuracy_name_;
  std::vector<std::string> classes_;
  ImageShape image_;
  const Individual* winner_;  ///< of the result, or else the fittest so far; null in a training
  std::string genome_;        ///< empty until a search has a score
};

}  // namespace

Page network_report(RunStore& store) { return NetworkReport(store).page(); }

}  // namespace brood::report
