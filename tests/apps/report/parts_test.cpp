// The parts of a page. test_report.py looks at whole reports in a browser.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "apps/report/network_drawing.h"
#include "apps/report/parts/chart.h"
#include "apps/report/parts/wording.h"

namespace brood::report {
namespace {

using Labels = std::vector<std::string>;

Labels labels(const Axis& axis, const std::vector<double>& values) {
  Labels texts;
  for (const Scale::Tick& tick : Scale(axis, values, 0, 100).ticks()) texts.push_back(tick.label);
  return texts;
}

Markup chart_of(Mark mark, std::vector<Point> points, Axis y = {}) {
  return draw({"", {}, std::move(y), {{"series", mark, series_colour(0), std::move(points)}}});
}

bool has(const Markup& markup, std::string_view part) { return markup.code.find(part) != std::string::npos; }

TEST(Markup, EscapesTextAndNothingElse) {
  EXPECT_EQ(
      html("<p title='{}'>{} {:.1f}</p>", "'\"", html("<b>{}</b>", std::string("<&>{}")), 0.25F * 2).code,
      "<p title='&#39;&#34;'><b>&#60;&#38;&#62;{}</b> 0.5</p>");
}

TEST(Wording, NumbersRoundIntoTheNextUnit) {
  EXPECT_EQ(grouped(1'002'003), "1,002,003");
  EXPECT_EQ(compact(75'786), "75.8k");
  EXPECT_EQ(compact(999'700), "1M");
  EXPECT_EQ(compact(0.03125), "0.0312");
  EXPECT_EQ(elapsed_text(9.96), "10 s");
  EXPECT_EQ(elapsed_text(179.7), "3 min 0 s");
  EXPECT_EQ(elapsed_text(7500), "2 h 5 min");
  EXPECT_EQ(counted(1, "class", "classes") + counted(2, "class", "classes"), "1 class2 classes");
}

TEST(Wording, ShorteningKeepsBothEndsAndWholeLetters) {
  EXPECT_EQ(shortened("猫犬鳥魚馬", 5), "猫犬鳥魚馬");
  EXPECT_EQ(shortened("猫犬鳥魚馬", 4), "猫犬…馬");
}

TEST(Scale, TicksAreRoundAndDistinct) {
  EXPECT_EQ(labels({.measure = Measure::whole}, {0, 2}), (Labels{"0", "1", "2"}));
  EXPECT_EQ(labels({.measure = Measure::whole}, {0}), Labels{"0"});
  EXPECT_EQ(labels({.measure = Measure::share}, {0.92, 0.935}), (Labels{"92.0%", "92.5%", "93.0%", "93.5%"}));
  EXPECT_EQ(labels({.measure = Measure::share}, {1, 1}).back(), "100.0%");
  EXPECT_EQ(labels({.measure = Measure::logarithmic}, {1e3, 1e6}), (Labels{"1k", "10k", "100k", "1M"}));
  EXPECT_EQ(labels({.measure = Measure::logarithmic}, {2e4, 5e4}),
            (Labels{"20k", "25k", "30k", "35k", "40k", "45k", "50k"}));
  EXPECT_EQ(labels({}, {-0.2, 0.1}), (Labels{"-0.20", "-0.15", "-0.10", "-0.05", "0.00", "0.05", "0.10"}));
}

TEST(Chart, LeavesOutWhatIsNoNumber) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Mark mark : {Mark::line, Mark::steps, Mark::band, Mark::dots}) {
    EXPECT_EQ(chart_of(mark, {{0, 1}, {1, NAN}, {infinity, 3}, {2, 2}}).code,
              chart_of(mark, {{0, 1}, {2, 2}}).code);
    EXPECT_EQ(chart_of(mark, {{0, NAN}}).code, "");
  }
  EXPECT_EQ(chart_of(Mark::dots, {{1, 0}}, {.measure = Measure::logarithmic}).code, "");
}

TEST(Chart, ALongCurveStaysSmallAndKeepsItsSpike) {
  std::vector<Point> points;
  points.reserve(50'000);
  for (int index = 0; index < 50'000; ++index)
    points.push_back({index * 1.0, index == 31'234 ? 9 : std::sin(index)});
  const Markup curve = chart_of(Mark::line, points);
  EXPECT_LT(curve.code.size(), 16'000);
  EXPECT_TRUE(has(curve, " 20.7L")) << "the greatest value lies 5% below the top";
  EXPECT_LT(chart_of(Mark::dots, points).code.size(), 60'000);
}

TEST(Chart, ABandStretchesTheAxisToItsLowerEdge) {
  EXPECT_TRUE(
      has(chart_of(Mark::band, {{.x = 0, .y = 60, .low = 10}, {.x = 1, .y = 50, .low = 40}}), ">10</text>"));
}

TEST(Chart, SaysWhenADotIsBelowItsAxis) {
  EXPECT_TRUE(has(chart_of(Mark::dots, {{0, 1}, {1, 80}, {2, 90}}, {.floor = 80}), "below the axis"));
  EXPECT_FALSE(has(chart_of(Mark::dots, {{1, 80}, {2, 90}}, {.floor = 80}), "below the axis"));
}

TEST(GenomeLabels, MarkOnlyWhatDiffersFromTheParent) {
  const auto marked = [](const std::string& genome, const std::string& parent) {
    const std::string code = genome_labels(genome, parent).code;
    std::string units;
    for (std::size_t at = 0; (at = code.find(" new'>", at)) != std::string::npos;) {
      at += 6;
      units += code.substr(at, code.find('<', at) - at) + " ";
    }
    return units;
  };
  EXPECT_EQ(marked("B8x1-R8x1-Pmax-B16x1", "B8x1-Pavg-B16x1"), "R8x1 Pmax ");
  EXPECT_EQ(marked("B8x1-B8x1", "B8x1"), "B8x1 ");
  EXPECT_EQ(marked("B8x1-B16x1", "B8x1-Pmax-B16x1"), "");
  EXPECT_EQ(marked("B8x1", ""), "");
}

}  // namespace
}  // namespace brood::report
