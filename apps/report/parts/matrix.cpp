#include "apps/report/parts/matrix.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "apps/report/parts/chart.h"
#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

constexpr std::size_t most_classes = 20;
constexpr std::size_t most_classes_in_half = 12;
constexpr std::size_t most_letters = 18;
constexpr int other_classes = -1;

std::set<int> classes_to_show(int classes, std::vector<Confusion> cells) {
  std::ranges::stable_sort(cells, std::greater{}, &Confusion::count);
  std::set<int> shown;
  const auto show = [&](int label) {
    if (shown.size() < most_classes) shown.insert(label);
  };
  for (const Confusion& cell : cells) {
    if (cell.label == cell.predicted || cell.count == 0) continue;
    show(cell.label);
    show(cell.predicted);
  }
  for (int label = 0; label < classes; ++label) show(label);
  return shown;
}

class Matrix {
 public:
  Matrix(const std::vector<std::string>& classes, const std::vector<Confusion>& cells)
      : classes_(classes),
        shown_(classes_to_show(static_cast<int>(classes.size()), cells)),
        columns_(shown_.begin(), shown_.end()),
        totals_(classes.size()) {
    if (is_partial()) columns_.push_back(other_classes);
    for (const Confusion& cell : cells) {
      totals_.at(cell.label) += cell.count;
      counts_[{cell.label, shown_.contains(cell.predicted) ? cell.predicted : other_classes}] += cell.count;
    }
  }

  bool is_partial() const { return shown_.size() < classes_.size(); }
  std::int64_t total() const { return std::reduce(totals_.begin(), totals_.end()); }

  Markup draw() const {
    Markup rows = header();
    for (const int actual : shown_) {
      Markup cells;
      for (const int predicted : columns_) cells += cell(actual, predicted);
      rows += html("<tr><th scope='row' title='{}'>{}</th>{}<td class='number'>{}</td></tr>\n", name(actual),
                   shortened(name(actual), most_letters), cells,
                   totals_[actual] > 0 ? percent(share(actual, actual), 1) : "–");
    }
    return html("<div class='scroll'><table class='matrix' style='--cell:{}px'>{}</table></div>",
                cell_pixels(), rows);
  }

 private:
  int cell_pixels() const { return std::clamp(370 / static_cast<int>(columns_.size()), 28, 84); }
  std::string name(int label) const { return label == other_classes ? "any other" : classes_.at(label); }

  std::int64_t count(int actual, int predicted) const {
    const auto found = counts_.find({actual, predicted});
    return found == counts_.end() ? 0 : found->second;
  }
  double share(int actual, int predicted) const {
    return static_cast<double>(count(actual, predicted)) / static_cast<double>(totals_[actual]);
  }

  Markup header() const {
    constexpr int pixels_per_letter = 8;
    const bool upright = std::ranges::any_of(
        columns_, [&](int label) { return std::ssize(name(label)) * pixels_per_letter > cell_pixels(); });
    Markup cells;
    for (const int label : columns_) {
      cells += html("<th scope='col' title='{}'><span class='{}'>{}</span></th>", name(label),
                    upright ? "upright" : "", shortened(name(label), most_letters));
    }
    return html("<tr><th></th>{}<th scope='col' class='number'>recall</th></tr>\n", cells);
  }

  /// The tint follows the root of the share, so that a few mistakes show beside many hits.
  Markup cell(int actual, int predicted) const {
    constexpr double strongest_tint = 55;
    const std::int64_t cases = count(actual, predicted);
    if (cases == 0) return html("<td></td>");
    return html("<td class='{}' style='--tint:{:.0f}%' title='{} taken for {}: {}'>{}</td>",
                series_colour(actual == predicted ? 0 : 1),
                strongest_tint * std::sqrt(share(actual, predicted)), shortened(name(actual), most_letters),
                shortened(name(predicted), most_letters), percent(share(actual, predicted), 1), cases);
  }

  const std::vector<std::string>& classes_;
  std::set<int> shown_;
  std::vector<int> columns_;
  std::vector<std::int64_t> totals_;  ///< by actual class
  std::map<std::pair<int, int>, std::int64_t> counts_;
};

}  // namespace

Card confusion_card(const std::vector<std::string>& classes, const std::vector<Confusion>& cells,
                    std::string_view noun) {
  const Matrix matrix(classes, cells);
  if (matrix.total() == 0) return {};
  std::string caption = fmt::format("{}, with the true class in rows and the predicted one in columns.",
                                    counted(matrix.total(), noun));
  if (matrix.is_partial()) {
    caption += fmt::format(" Of the {} classes, these are the {} in the commonest confusions.",
                           grouped(std::ssize(classes)), most_classes);
  }
  return {"Confusion matrix", caption, matrix.draw(),
          classes.size() > most_classes_in_half ? Span::full : Span::half};
}

}  // namespace brood::report
