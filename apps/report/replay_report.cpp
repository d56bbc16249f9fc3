#include "apps/report/replay_report.h"

#include "apps/report/ancestry.h"
#include "apps/report/data_cards.h"
#include "apps/report/network_cards.h"
#include "apps/report/parts/wording.h"
#include "apps/report/run_cards.h"
#include "ga/store/sitting.h"

namespace brood::report {

Page replay_report(RunStore& store) {
  const SearchRecord search(store, std::identity{});
  const std::string rank = store.fact("rank");
  Page page = begin_page(store, !rank.empty());
  page.headline = html("The search in {} has no score yet.", data_name(store));
  if (const Individual* winner = search.fittest()) {
    page.headline = html("The search in {} found {}, with an accuracy of <b>{}</b>.", data_name(store),
                         winner->genome, fitness_text(*winner));
    page.figures = {{"Rank", rank, "in the table"}, evaluations_figure(search, "Networks looked up")};
    page.cards = {fitness_card(search, "Fitness by generation", "network", "accuracy in the table"),
                  front_card(search, CostKind::flops, *winner, "accuracy"),
                  ancestry_card(search, *winner),
                  descent_card(search, *winner),
                  {"Mutation strategies", "The chance that a mutation uses each of them.",
                   probabilities_chart(search)}};
  }
  page.cards.push_back(repeat_card(store, settings_given_to(store), {"search"}));
  return page;
}

Page tabulation_report(RunStore& store) {
  const SearchRecord space(store, std::identity{});
  Page page = begin_page(store, !store.fact("finished").empty());
  page.headline = html("<b>{}</b> trained on {} for a replay table.",
                       counted(std::ssize(space.history()), "network"), data_name(store));
  page.figures = {time_figure(store)};
  if (const Individual* best = space.fittest()) {
    page.cards = {front_card(space, CostKind::flops, *best, "accuracy"),
                  front_card(space, CostKind::parameters, *best, "accuracy")};
  }
  SettingValues options = settings_given_to(store);
  options["note"] = store.fact("note");
  page.cards.insert(page.cards.end(),
                    {audit_card(store), failures_card(space, "network"), repeat_card(store, options)});
  return page;
}

}  // namespace brood::report
