// An SQLite connection whose changes are committed as often as the disk can afford.
#pragma once

#include <cstdint>
#include <exception>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/stopwatch.h"

struct sqlite3;
struct sqlite3_stmt;

namespace brood {

/// One thread at a time may use it. Its statements may call `digest(…)`, a 32-bit hash of the arguments.
/// Errors name the file. They are BadInput if it is damaged or out of reach, and else std::runtime_error.
class Database {
 public:
  /// An empty optional is NULL, and so is NaN.
  using Value = std::variant<std::int64_t, std::optional<double>, std::string>;

  struct Row {
    std::vector<Value> values;

    std::int64_t integer(int column) const { return std::get<std::int64_t>(values.at(column)); }
    std::optional<double> real(int column) const {
      return std::get<std::optional<double>>(values.at(column));
    }
    const std::string& text(int column) const { return std::get<std::string>(values.at(column)); }
  };

  enum class Access : std::uint8_t {
    write,
    snapshot,  ///< a read-only copy in memory, which neither sees later commits nor holds them up
  };

  /// An empty database in memory.
  Database();
  /// The file must exist.
  explicit Database(const std::filesystem::path& file, Access access = Access::write);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  /// Commits what is waiting, if it can.
  ~Database();

  /// Runs one statement, with `values` bound to its question marks.
  std::vector<Row> run(const std::string& statement, std::initializer_list<Value> values = {});

  /// All of what `changes` runs is stored, or none of it; within another, it is part of that one. It is
  /// committed at once, unless commits have taken a tenth of the time so far, and then with a later change.
  /// If it throws, what was waiting is lost and later changes throw too, so the file never has a gap.
  void change(const std::function<void()>& changes);
  /// Commits what is waiting. Not for use within a change.
  void commit();

  /// The contents of a file that holds this database.
  std::string bytes();

  /// Throws BadInput.
  [[noreturn]] void refuse_as_damaged(std::string_view cause) const;

 private:
  using Connection = std::unique_ptr<sqlite3, int (*)(sqlite3*)>;
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  void open(const char* name);
  void copy_into_memory();
  sqlite3_stmt* prepared(const std::string& statement);
  void check(int code) const;
  bool has_waiting_changes() const;
  /// Ends all writing if `step` throws.
  void write(const std::function<void()>& step);

  std::filesystem::path file_;
  Connection connection_{nullptr, nullptr};
  std::map<std::string, Statement> statements_;  // after the connection, which must outlive them
  bool changing_ = false;
  std::exception_ptr failure_;
  Stopwatch since_opening_;
  double seconds_committing_ = 0;
};

}  // namespace brood
