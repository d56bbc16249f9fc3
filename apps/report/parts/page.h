// The frame of a page that needs no other file, and the plain things to put in it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "apps/report/parts/markup.h"

namespace brood::report {

struct KeyFigure {
  std::string label;
  std::string value;
  std::string remark;
};

enum class Span : std::uint8_t { half, full };

struct Card {
  std::string title;
  std::string caption;
  Markup body;  ///< a card with none is left out
  Span span = Span::half;
};

struct Page {
  std::string title;
  Markup headline;  ///< the result, in a sentence
  Markup lead;      ///< below it
  std::vector<KeyFigure> figures;
  std::vector<Card> cards;
};

/// A whole document. It has no script, and forbids itself to fetch anything.
std::string render(const Page& page);

struct Bar {
  std::string label;
  double value = 0;
  std::string text;
};

/// The longest is as wide as there is room.
Markup bars(const std::vector<Bar>& rows);

struct Column {
  std::string title;
  bool numeric = false;
};

/// Empty if there are no rows. Without titles it has no header.
Markup table(const std::vector<Column>& columns, const std::vector<std::vector<Markup>>& rows);

/// A cell of a table.
inline Markup plain(std::string_view text) { return html("{}", text); }

Markup bullets(const std::vector<std::string>& lines);

/// Shut until it is clicked. Empty if `body` is.
Markup folded(std::string_view summary, const Markup& body);

}  // namespace brood::report
