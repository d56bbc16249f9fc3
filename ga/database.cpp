#include "ga/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int busy_timeout_milliseconds = 30'000;

int bind(sqlite3_stmt* statement, int index, const Database::Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  const auto& real = std::get<std::optional<double>>(value);
  return real ? sqlite3_bind_double(statement, index, *real) : sqlite3_bind_null(statement, index);
}

Database::Value column_value(sqlite3_stmt* statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_column_int64(statement, column)};
    case SQLITE_FLOAT:
      return std::optional(sqlite3_column_double(statement, column));
    case SQLITE_NULL:
      return std::optional<double>();
    default:
      const unsigned char* text = sqlite3_column_text(statement, column);
      return std::string(text, text + sqlite3_column_bytes(statement, column));
  }
}

}  // namespace

Database::Database() { open(":memory:"); }

// SQLite never takes an absolute path for a URI or another special name.
Database::Database(const std::filesystem::path& file) : file_(file) {
  open(std::filesystem::absolute(file).c_str());
}

void Database::open(const char* name) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name, &opened, SQLITE_OPEN_READWRITE, nullptr);
  connection_ = {opened, sqlite3_close};
  check(code);
  check(sqlite3_busy_timeout(opened, busy_timeout_milliseconds));
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const std::string message = fmt::format("{}: {}", file_.string(), sqlite3_errmsg(connection_.get()));
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT) throw BadInput(message + "; restore it from a copy");
  throw std::runtime_error(message);
}

std::vector<Database::Row> Database::run(const std::string& statement, std::initializer_list<Value> values) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), statement.c_str(), -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
  int index = 0;
  for (const Value& value : values) check(bind(prepared, ++index, value));

  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(prepared)) == SQLITE_ROW) {
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(prepared); ++column) {
      row.values.push_back(column_value(prepared, column));
    }
  }
  check(code);
  return rows;
}

void Database::transaction(const std::function<void()>& changes) {
  if (sqlite3_get_autocommit(connection_.get()) == 0) return changes();
  run("BEGIN IMMEDIATE");
  try {
    changes();
    run("COMMIT");
  } catch (...) {
    // After some errors SQLite has rolled back already, so this may fail harmlessly.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

std::string Database::bytes() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> image(
      sqlite3_serialize(connection_.get(), "main", &size, 0), sqlite3_free);
  if (!image) throw std::bad_alloc();
  return {image.get(), image.get() + size};
}

}  // namespace brood
