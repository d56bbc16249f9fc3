#include "apps/report/network_drawing.h"

#include <algorithm>
#include <cmath>

#include "apps/report/parts/chart.h"
#include "apps/report/parts/wording.h"
#include "engine/program/program.h"

namespace brood::report {
namespace {

struct Look {
  Colour colour;
  std::string words;
};

Look look_of(const Unit& unit) {
  switch (unit.kind) {
    case UnitKind::basic:
      return {series_colour(0), counted(unit.count, "basic block")};
    case UnitKind::residual:
      return {series_colour(3), counted(unit.count, "residual block")};
    case UnitKind::dense:
      return {series_colour(2), counted(unit.count, "dense layer")};
    case UnitKind::plain:
      return {series_colour(5), counted(unit.count, "convolution")};
    case UnitKind::stem:
      return {series_colour(4), fmt::format("{0}×{0} patches", unit.width)};
    case UnitKind::max_pool:
      return {muted_colour, "max pooling"};
    case UnitKind::average_pool:
      return {muted_colour, "average pooling"};
  }
  return {};
}

struct Stage {
  std::string name;
  Look look;
  ImageShape output;
  std::int64_t parameters = 0;
};

std::vector<Stage> stages_of(const Architecture& architecture, ImageShape image, int classes) {
  const Program program = compile(architecture, {.image = image, .classes = classes, .batch = 2});
  std::vector<Stage> stages{{"image", {muted_colour, "input"}, image}};
  for (std::size_t index = 0; index < architecture.units.size(); ++index) {
    const Unit& unit = architecture.units[index];
    const UnitSummary& summary = program.summary.at(index);
    stages.push_back({to_string(unit), look_of(unit), summary.output, summary.parameters});
  }
  stages.push_back({"classifier",
                    {winner_colour, architecture.flatten ? "flatten, linear" : "average, linear"},
                    {classes, 1, 1},
                    program.summary.back().parameters});
  return stages;
}

/// Seen from the side, in a square of 112 units. `largest` has the greatest of each dimension.
Markup block(ImageShape shape, ImageShape largest) {
  const auto length = [](int size, int greatest, double longest, double power) {
    return std::max(3.0, longest * std::pow(static_cast<double>(size) / greatest, power));
  };
  const int side = std::max(largest.height, largest.width);
  const double thickness = length(shape.channels, largest.channels, 56, 0.8);
  const double height = length(shape.height, side, 76, 0.7);
  const double depth = length(shape.width, side, 26, 0.7);
  return html(
      "<svg viewBox='-56 -56 112 112' aria-hidden='true'><g transform='translate({0:.1f} {1:.1f})'>"
      "<path fill-opacity='.55' d='M0 0h{2:.1f}v{3:.1f}H0z'/>"
      "<path fill-opacity='.15' d='M0 0l{4:.1f} -{4:.1f}h{2:.1f}L{2:.1f} 0z'/>"
      "<path fill-opacity='.3' d='M{2:.1f} 0l{4:.1f} -{4:.1f}v{3:.1f}L{2:.1f} {3:.1f}z'/></g></svg>",
      -(thickness + depth) / 2, (depth - height) / 2, thickness, height, depth);
}

}  // namespace

Markup genome_labels(const std::string& genome, const std::string& parent) {
  const Architecture architecture = parse_architecture(genome);
  const std::vector<Unit>& units = architecture.units;
  const std::vector<Unit> old = parent.empty() ? units : parse_architecture(parent).units;
  const auto [first_new, first_lost] = std::ranges::mismatch(units, old);
  const auto after_new = std::mismatch(units.rbegin(), std::reverse_iterator(first_new), old.rbegin(),
                                       std::reverse_iterator(first_lost))
                             .first.base();
  Markup labels;
  for (auto unit = units.begin(); unit != units.end(); ++unit) {
    labels += html("<span class='{}{}'>{}</span>", look_of(*unit).colour,
                   unit >= first_new && unit < after_new ? " new" : "", to_string(*unit));
  }
  if (architecture.flatten) labels += html("<span class='{}'>F</span>", winner_colour);
  return html("<code class='genome'>{}</code>", labels);
}

Card network_card(std::string title, const std::string& genome, ImageShape image, int classes) {
  const std::vector<Stage> stages = stages_of(parse_architecture(genome), image, classes);
  ImageShape largest = image;
  for (const Stage& stage : stages) largest.channels = std::max(largest.channels, stage.output.channels);
  Markup items;
  for (const Stage& stage : stages) {
    items += html("<li class='{}'>{}<code>{}</code>{}<br>{}×{}×{}<br>{}</li>\n", stage.look.colour,
                  block(stage.output, largest), stage.name, stage.look.words, stage.output.channels,
                  stage.output.height, stage.output.width,
                  stage.parameters > 0 ? compact(static_cast<double>(stage.parameters)) + " parameters" : "");
  }
  return {std::move(title), fmt::format("{}, with each unit's output as channels × height × width.", genome),
          html("<ol class='network'>{}</ol>", items), Span::full};
}

}  // namespace brood::report
