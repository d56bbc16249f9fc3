#include "apps/report/svm_report.h"

#include <fmt/format.h>

#include "apps/report/data_cards.h"
#include "apps/report/landscape.h"
#include "apps/report/parts/matrix.h"
#include "apps/report/parts/wording.h"
#include "apps/report/run_cards.h"
#include "ga/settings/values.h"
#include "ga/svm/run_record.h"
#include "ga/svm/settings.h"

namespace brood::report {
namespace {

class SvmReport {
 public:
  explicit SvmReport(RunStore& store)
      : store_(store),
        settings_(svm_settings().parse(store.settings())),
        space_(stored_svm_space(store)),
        result_(stored_svm_result(store)),
        search_(store, [this](const std::string& genome) { return kernel_text(space_.decode(genome)); }),
        winner_(result_ ? search_.find(result_->genome) : search_.fittest()) {}

  Page page() {
    Page page = begin_page(store_, result_.has_value());
    if (result_ && result_->status != Status::ok) {
      page.lead += html("<p class='notice'>No setting converged, so this model is only approximate.</p>");
    }
    page.headline = headline();
    page.figures = figures();
    page.cards = cards();
    return page;
  }

 private:
  std::string fitness_name() const {
    return settings_.balanced_fitness ? "cross-validated balanced accuracy" : "cross-validated accuracy";
  }

  Markup headline() {
    const std::string table = data_name(store_);
    if (winner_ == nullptr) return html("The search on {} has no score yet.", table);
    const std::string setting = search_.name(*winner_);
    if (!result_) {
      return html("So far, the best setting for {} is {}, with a {} of <b>{}</b>.", table, setting,
                  fitness_name(), fitness_text(*winner_));
    }
    if (!result_->estimate) {
      return html("The best setting for {} is {}. No rows were kept from the search to test it.", table,
                  setting);
    }
    return html(
        "Tuned on {}, a support vector machine classifies <b>{}</b> of {} correctly. Its setting is {}.",
        table, percent(result_->estimate->accuracy), counted(result_->estimate->rows, "unseen row"), setting);
  }

  std::vector<KeyFigure> figures() {
    std::vector<KeyFigure> figures;
    if (result_ && result_->estimate) {
      const Estimate& estimate = *result_->estimate;
      figures.push_back(
          {"Test accuracy", percent(estimate.accuracy),
           fmt::format("{}; 95% interval {} to {}", estimate.method, percent(estimate.interval.least, 1),
                       percent(estimate.interval.most, 1))});
      figures.push_back(
          {"Balanced accuracy", percent(estimate.balanced_accuracy), "with all classes weighed alike"});
    }
    if (result_ && result_->status == Status::ok) {
      figures.push_back(
          {"Cross-validated", percent(result_->cv_accuracy), "flatters: the search saw these rows"});
    }
    if (result_) {
      figures.push_back({"Support vectors", grouped(result_->support_vectors),
                         "with " + counted(result_->features, "feature")});
    }
    figures.push_back(evaluations_figure(search_, "Settings tried"));
    // Genomes that differ only in their mutation rate are one setting.
    if (result_) figures.back().value = grouped(result_->evaluations);
    figures.push_back(time_figure(store_));
    return figures;
  }

  std::vector<Card> cards() {
    std::vector<Card> cards{fitness_card(search_, "Convergence", "setting", fitness_name()),
                            landscape_card(search_, space_, settings_.genes, winner_)};
    if (result_) {
      cards.push_back(
          confusion_card(stored_classes(store_), store_.result().value().confusion, "unseen row"));
    }
    cards.push_back({"Mutation rate", "The chance that a bit of a child is flipped.",
                     probabilities_chart(search_, "mutation")});
    cards.push_back(table_card());
    cards.push_back(time_card(store_));
    cards.push_back(failures_card(search_, "setting"));
    cards.push_back(repeat_card(store_, options()));
    return cards;
  }

  Card table_card() {
    const std::string summary = store_.fact("summary");
    const std::vector<std::string_view> parts = split_text(summary, "\n");
    std::vector<std::string> lines(parts.begin(), parts.end());
    if (result_ && !result_->switched_off.empty()) {
      lines.push_back(fmt::format("switched off by the search: {}", fmt::join(result_->switched_off, ", ")));
    }
    return {"The table", "How it was read.", bullets(lines)};
  }

  SettingValues options() {
    SettingValues options = unlike_preset(store_, svm_settings());
    options["test"] = store_.fact("test");
    return options;
  }

  RunStore& store_;
  SvmSettings settings_;
  SvmSpace space_;
  std::optional<SvmResult> result_;
  SearchRecord search_;
  const Individual* winner_;  ///< of the result, or else the fittest so far
};

}  // namespace

Page svm_report(RunStore& store) { return SvmReport(store).page(); }

}  // namespace brood::report
