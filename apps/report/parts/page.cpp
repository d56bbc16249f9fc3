#include "apps/report/parts/page.h"

#include <algorithm>

#include "apps/report/parts/style.h"
#include "apps/report/parts/wording.h"
#include "ga/version.h"

namespace brood::report {

std::string render(const Page& page) {
  Markup figures;
  for (const KeyFigure& figure : page.figures) {
    figures +=
        html("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>\n", figure.label, figure.value, figure.remark);
  }
  Markup cards;
  for (const Card& card : page.cards) {
    if (card.body.code.empty()) continue;
    cards += html("<section class='{}'><h2>{}</h2><p class='caption'>{}</p>\n{}</section>\n",
                  card.span == Span::full ? "full" : "half", card.title, card.caption, card.body);
  }
  return html(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="brood {0}">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{1} · brood</title>
<link rel="icon" href="data:,">
<style>
{2}</style>
<header><p class="brand"><b>brood</b> {1}</p><h1>{3}</h1>{4}<dl class="figures">
{5}</dl></header>
<main>
{6}</main>
<footer>Written by brood {0}</footer>
</html>
)",
              version(), page.title, Markup{std::string(style_sheet())}, page.headline, page.lead, figures,
              cards)
      .code;
}

Markup bars(const std::vector<Bar>& rows) {
  if (rows.empty()) return {};
  const double longest = std::ranges::max(rows, {}, &Bar::value).value;
  Markup code;
  for (const Bar& bar : rows) {
    code += html("<dt title='{}'>{}</dt><dd><i style='width:{:.1f}%'></i></dd><dd>{}</dd>\n", bar.label,
                 shortened(bar.label, 32), longest > 0 ? 100 * bar.value / longest : 0, bar.text);
  }
  return html("<dl class='bars'>{}</dl>", code);
}

Markup table(const std::vector<Column>& columns, const std::vector<std::vector<Markup>>& rows) {
  if (rows.empty()) return {};
  const auto class_of = [](const Column& column) {
    return column.numeric ? html(" class='number'") : Markup{};
  };
  Markup code;
  if (std::ranges::any_of(columns, [](const Column& column) { return !column.title.empty(); })) {
    Markup cells;
    for (const Column& column : columns) cells += html("<th{}>{}</th>", class_of(column), column.title);
    code += html("<tr>{}</tr>\n", cells);
  }
  for (const std::vector<Markup>& row : rows) {
    Markup cells;
    for (std::size_t index = 0; index < row.size(); ++index) {
      cells += html("<td{}>{}</td>", class_of(columns.at(index)), row[index]);
    }
    code += html("<tr>{}</tr>\n", cells);
  }
  return html("<div class='scroll'><table>{}</table></div>", code);
}

Markup bullets(const std::vector<std::string>& lines) {
  Markup items;
  for (const std::string& line : lines) items += html("<li>{}</li>\n", line);
  return lines.empty() ? items : html("<ul class='bullets'>{}</ul>", items);
}

Markup folded(std::string_view summary, const Markup& body) {
  return body.code.empty() ? body : html("<details><summary>{}</summary>{}</details>", summary, body);
}

}  // namespace brood::report
