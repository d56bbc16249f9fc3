// A thin owner of an SQLite connection.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

struct sqlite3;

namespace brood {

class Database {
 public:
  /// An empty optional is NULL.
  using Value = std::variant<std::int64_t, std::optional<double>, std::string>;

  struct Row {
    std::vector<Value> values;

    std::int64_t integer(int column) const { return std::get<std::int64_t>(values.at(column)); }
    std::optional<double> real(int column) const {
      return std::get<std::optional<double>>(values.at(column));
    }
    const std::string& text(int column) const { return std::get<std::string>(values.at(column)); }
  };

  /// An empty database in memory.
  Database();
  /// The file must exist.
  explicit Database(const std::filesystem::path& file);

  /// Runs one statement, with `values` bound to its question marks. Throws BadInput if the file is damaged.
  std::vector<Row> run(const std::string& statement, std::initializer_list<Value> values = {});
  /// All of what `changes` runs is stored, or none of it. Within another, it is part of that one.
  void transaction(const std::function<void()>& changes);
  /// The contents of a file that holds this database.
  std::string bytes();

 private:
  void open(const char* name);
  void check(int code) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, nullptr};
};

}  // namespace brood
