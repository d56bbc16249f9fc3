// The course of a search, whatever its genomes are.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "apps/report/parts/chart.h"
#include "apps/report/parts/page.h"
#include "ga/store/run_store.h"

namespace brood::report {

/// Nothing unless the status is ok, so that no failure is shown as a number.
std::optional<double> sound_fitness(const Individual& one);

/// The sound fitness, or else the status.
std::string fitness_text(const Individual& one);

/// An axis for the shares that these points have as y. A few very low ones do not stretch it.
Axis score_axis(std::string title, const std::vector<Point>& points);

inline Axis generation_axis() { return {"generation", Measure::whole}; }

class SearchRecord {
 public:
  using Name = std::function<std::string(const std::string& genome)>;

  /// `name` puts a genome in words.
  SearchRecord(RunStore& store, Name name);

  const std::vector<StoredGeneration>& generations() const { return generations_; }
  const Population& history() const { return history_; }
  /// Null if it has not been scored.
  const Individual* find(const std::string& genome) const;
  /// Null if none has a sound fitness.
  const Individual* fittest() const;

  std::string name(const Individual& one) const { return name_(one.genome); }
  /// Over generations and fitness. A failure has no place in a chart.
  Point point(const Individual& one) const;

 private:
  std::vector<StoredGeneration> generations_;  ///< read first, so that the history has all their survivors
  Population history_;
  std::map<std::string, std::size_t> places_;
  Name name_;
};

KeyFigure evaluations_figure(const SearchRecord& search, std::string label);
/// `noun` is what a genome stands for, such as "network", and `meaning` is what its fitness is.
Card fitness_card(const SearchRecord& search, const std::string& title, std::string_view noun,
                  std::string_view meaning);
/// The stored probabilities by generation: the one named `only`, or all of them. Empty if
/// nothing was bred.
Markup probabilities_chart(const SearchRecord& search, const std::string& only = {});
/// Empty if nothing failed.
Card failures_card(const SearchRecord& search, std::string_view noun);

}  // namespace brood::report
