#include "apps/report/ancestry.h"

#include <algorithm>
#include <set>

#include "apps/report/network_drawing.h"
#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

/// Newest first, from `one` itself.
std::vector<const Individual*> line_of(const SearchRecord& search, const Individual& one) {
  std::vector<const Individual*> line{&one};
  for (const Individual* parent = search.find(one.parent);
       parent != nullptr && parent->generation < line.back()->generation;
       parent = search.find(parent->parent)) {
    line.push_back(parent);
  }
  return line;
}

/// The nearest ancestors, and `one` itself.
std::vector<const Individual*> family_of(const SearchRecord& search, const Individual& one) {
  constexpr std::size_t most = 120;
  std::vector<const Individual*> family;
  std::set<std::string> wanted{one.genome};
  const Population& history = search.history();
  for (auto member = history.rbegin(); member != history.rend() && family.size() < most; ++member) {
    if (!wanted.contains(member->genome)) continue;
    family.push_back(&*member);
    wanted.insert({member->parent, member->mate});
  }
  return family;
}

std::string origin_of(const Individual& one) {
  if (one.parent.empty()) return "not bred";
  if (one.mate.empty()) return one.mutation;
  return one.mutation.empty() ? "crossover" : "crossover, " + one.mutation;
}

}  // namespace

Card ancestry_card(const SearchRecord& search, const Individual& winner) {
  if (winner.parent.empty()) return {};
  const std::vector<const Individual*> family = family_of(search, winner);
  Series heads{"gave its head", Mark::links, series_colour(0)};
  Series tails{"gave its tail", Mark::links, muted_colour};
  Series members{"", Mark::large_dots, series_colour(0)};
  for (const Individual* child : family) {
    if (!sound_fitness(*child)) continue;
    members.points.push_back(search.point(*child));
    const auto link = [&](Series& links, const Individual* parent) {
      if (std::ranges::count(family, parent) == 0 || !sound_fitness(*parent)) return;
      links.points.insert(links.points.end(), {search.point(*parent), search.point(*child)});
    };
    link(heads, search.find(child->parent));
    link(tails, search.find(child->mate));
  }
  const Series ring{"this network", Mark::ring, winner_colour, {search.point(winner)}};
  return {"Ancestry", fmt::format("Its nearest {}.", counted(std::ssize(family) - 1, "ancestor")),
          draw({"Ancestry",
                generation_axis(),
                score_axis("fitness", members.points),
                {tails, heads, members, ring}})};
}

Card descent_card(const SearchRecord& search, const Individual& winner) {
  constexpr std::size_t most_rows = 8;
  std::vector<const Individual*> line = line_of(search, winner);
  std::string caption = winner.parent.empty()
                            ? "It was not bred, so it has no ancestors."
                            : "Each row gave its head to the next. What changed is outlined.";
  if (line.size() > most_rows) {
    caption += fmt::format(" These are the last {} of {}.", most_rows, grouped(std::ssize(line)));
    line.resize(most_rows);
  }
  std::ranges::reverse(line);
  std::vector<std::vector<Markup>> rows;
  rows.reserve(line.size());
  for (const Individual* one : line) {
    rows.push_back({html("{}", one->generation), genome_labels(one->genome, one->parent),
                    plain(origin_of(*one)), plain(fitness_text(*one))});
  }
  return {"Line of descent", caption, table({{"born"}, {"genome"}, {"by"}, {"fitness", true}}, rows)};
}

}  // namespace brood::report
