#include "engine/table/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "engine/text.h"

namespace brood {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_among(std::string_view text, std::initializer_list<std::string_view> lower_case) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  return std::ranges::any_of(
      lower_case, [&](std::string_view word) { return std::ranges::equal(text, word, {}, lower); });
}

/// Removes the first of `prefixes` that `text` starts with.
bool consume(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  const auto* found =
      std::ranges::find_if(prefixes, [&](std::string_view one) { return text.starts_with(one); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

std::optional<double> number_in_style(std::string_view text, bool decimal_comma) {
  if (!decimal_comma) {
    if (const std::optional<double> number = plain_number(text)) return number;
  }
  std::string plain = consume(text, {"-", "\u2212"}) ? "-" : "";
  const auto take_digits = [&] {
    const std::string_view run = text.substr(0, text.find_first_not_of(digits));
    plain += run;
    text.remove_prefix(run.size());
    return run.size();
  };
  if (plain.empty()) consume(text, {"+"});
  const bool leading_zero = text.starts_with('0');
  const std::size_t leading = take_digits();
  while (consume(text, {decimal_comma ? "." : ",", " ", "'", "\u00A0", "\u202F"})) {
    if (leading == 0 || leading > 3 || leading_zero || take_digits() != 3) return std::nullopt;
  }
  if (consume(text, {decimal_comma ? "," : "."})) plain += '.';
  return plain_number(plain += text);
}

/// "39.1 mm" and "$5" as a number's text and its unit. Other letters in front make a code, not a number.
std::pair<std::string_view, std::string_view> split_unit(std::string_view text) {
  if (std::string_view rest = text; consume(rest, {"$", "\u20AC", "\u00A3", "\u00A5"}))
    return {trimmed(rest), text.substr(0, text.size() - rest.size())};
  const std::size_t end = text.find_last_of(digits) + 1;
  const std::string_view unit = trimmed(text.substr(end));
  if (end == 0 || unit.find_first_of(".,+-") == 0) return {text, {}};
  return {text.substr(0, end), unit};
}

/// Of the column's first cell that has a digit. A cell with another unit is not a number.
std::string_view unit_of(const TableColumn& column) {
  for (int row = 0; row < std::ssize(column.ends); ++row) {
    if (column.text(row).find_first_of(digits) != std::string_view::npos) return unit_in(column.text(row));
  }
  return {};
}

struct Evidence {
  std::int64_t for_comma =
      0;  ///< cells that are numbers only with a decimal comma, less those only with a point
  std::string_view example;  ///< some number that is not what it seems with a point alone
};

Evidence weigh_marks(const DataTable& table, bool comma_is_usual) {
  Evidence evidence;
  const auto has_comma = [](const TableColumn& one) { return one.letters.find(',') != std::string::npos; };
  if (!comma_is_usual && std::ranges::none_of(table.columns, has_comma)) return evidence;
  for (const TableColumn& column : table.columns) {
    for (int row = 0; row < table.rows(); ++row) {
      const std::string_view text = split_unit(column.text(row)).first;
      if (text.find_first_of(".,") == std::string_view::npos) continue;
      const bool comma = number_in_style(text, true).has_value();
      const bool point = number_in_style(text, false).has_value();
      evidence.for_comma += static_cast<int>(comma) - static_cast<int>(point);
      if ((comma && comma_is_usual) || ((comma || point) && text.find(',') != std::string_view::npos))
        evidence.example = text;
    }
  }
  return evidence;
}

}  // namespace

std::optional<double> plain_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && stop == end && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool looks_like_number(std::string_view text) {
  const std::string_view bare = split_unit(text).first;
  return number_in_style(bare, false) || number_in_style(bare, true);
}

std::string_view unit_in(std::string_view text) { return split_unit(text).second; }

bool is_missing(std::string_view text) {
  if (!text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) != 0) return false;
  return is_among(text, {"", "?", "na", "n/a", "nan", "null", "<na>", "\\n", "#n/a", "#div/0!", "#value!",
                         "#ref!", "#num!", "#name?", "#null!"});
}

bool is_missing_number(std::string_view text) {
  return is_missing(text) || is_among(text, {"-", "--", ".", "none", "missing", "\u2013", "\u2014"});
}

void read_numbers(DataTable& table, const TableOptions& options, bool comma_if_unsure) {
  std::optional<bool> decimal_comma = options.decimal_comma;
  if (!options.usual_mark.empty()) comma_if_unsure = options.usual_mark == ",";
  const Evidence evidence = decimal_comma ? Evidence{} : weigh_marks(table, options.usual_mark == ",");
  if (!evidence.example.empty()) {
    decimal_comma = evidence.for_comma == 0 ? comma_if_unsure : evidence.for_comma > 0;
    if (const std::optional<double> example = number_in_style(evidence.example, *decimal_comma)) {
      table.notes.push_back(fmt::format("{} is read as {}; --decimal {} changes that", evidence.example,
                                        *example, *decimal_comma ? "point" : "comma"));
    }
  }
  if (decimal_comma) table.decimal_mark = *decimal_comma ? "," : ".";
  for (TableColumn& column : table.columns) {
    column.unit = unit_of(column);
    column.numbers.resize(table.rows());
    for (int row = 0; row < table.rows(); ++row) {
      std::string_view text = column.text(row);
      if (!column.unit.empty() && unit_in(text) == column.unit) text = split_unit(text).first;
      column.numbers[row] = number_in_style(text, decimal_comma.value_or(false)).value_or(NAN);
    }
  }
}

}  // namespace brood
