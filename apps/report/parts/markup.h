// HTML and SVG into which text can get only escaped.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>

namespace brood::report {

/// Made by `html`.
struct Markup {
  std::string code;

  Markup& operator+=(const Markup& other) {
    code += other.code;
    return *this;
  }
};

/// Safe between tags, and as the value of an attribute in either kind of quotes.
std::string escaped(std::string_view text);

template <class Value>
using Inserted = std::conditional_t<std::is_arithmetic_v<Value>, Value, std::string>;

template <class Value>
Inserted<Value> inserted(const Value& value) {
  if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else if constexpr (std::is_same_v<Value, Markup>) {
    return value.code;
  } else {
    return escaped(value);
  }
}

/// fmt::format, except that every value that is text is escaped.
template <class... Values>
Markup html(fmt::format_string<Inserted<Values>...> pattern, const Values&... values) {
  return {fmt::format(pattern, inserted(values)...)};
}

}  // namespace brood::report
