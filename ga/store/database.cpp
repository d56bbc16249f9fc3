#include "ga/store/database.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <bit>
#include <system_error>
#include <utility>

#include "engine/hash.h"
#include "kernels/errors.h"
#include "kernels/random.h"

namespace brood {
namespace {

constexpr int busy_seconds = 30;
constexpr double most_share_committing = 0.1;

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

void digest(sqlite3_context* context, int count, sqlite3_value** values) {
  std::uint64_t hash = 0;
  for (sqlite3_value* value : std::span(values, count)) {
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
      // SQLite stores a whole real as an integer, so 2.0 must hash as 2 does, and -0.0 as 0.
      hash = random_bits(hash, std::bit_cast<std::uint64_t>(sqlite3_value_double(value) + 0.0));
      hash = random_bits(hash, sqlite3_value_int64(value));
    } else {
      const auto* bytes = static_cast<const std::byte*>(sqlite3_value_blob(value));
      hash = hash_bytes(std::span(bytes, sqlite3_value_bytes(value)), hash + type);
    }
  }
  sqlite3_result_int64(context, static_cast<std::uint32_t>(hash));
}

}  // namespace

Database::Database() { open(":memory:"); }

Database::Database(const std::filesystem::path& file, Access access) : file_(file) {
  // SQLite never takes an absolute path for a URI or another special name.
  open(std::filesystem::absolute(file).c_str());
  if (access == Access::snapshot) {
    copy_into_memory();
  } else {
    run("PRAGMA synchronous = EXTRA");  // With less, a power cut may undo the last commit.
    run("PRAGMA cache_spill = OFF");    // A spill would lock readers out until the next commit.
  }
}

Database::~Database() {
  if (has_waiting_changes()) sqlite3_exec(connection_.get(), "COMMIT", nullptr, nullptr, nullptr);
}

void Database::open(const char* name) {
  // Even a reader may have to roll back the commit of a killed writer. A protected file opens read-only.
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name, &opened, SQLITE_OPEN_READWRITE, nullptr);
  connection_ = {opened, sqlite3_close};
  check(code);
  check(sqlite3_busy_timeout(opened, 1000 * busy_seconds));
  check(sqlite3_create_function(opened, "digest", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, digest,
                                nullptr, nullptr));
  run("PRAGMA temp_store = MEMORY");
}

void Database::copy_into_memory() {
  // The lock is taken by a statement, whose errors say more than those of a backup.
  run("BEGIN");
  run("SELECT count(*) FROM sqlite_schema");
  statements_.clear();
  const Connection source = std::move(connection_);
  open(":memory:");
  sqlite3_backup* backup = sqlite3_backup_init(connection_.get(), "main", source.get(), "main");
  if (backup == nullptr) throw std::bad_alloc();
  const int code = sqlite3_backup_step(backup, -1);
  check(sqlite3_backup_finish(backup));
  check(code);
  run("PRAGMA query_only = ON");
}

void Database::refuse_as_damaged(std::string_view cause) const {
  throw BadInput(fmt::format("{} is damaged: {:.200}; restore it from a copy, or start a new run",
                             file_.string(), cause));
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  std::string cause = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT || code == SQLITE_ERROR) refuse_as_damaged(cause);
  const int system_error = sqlite3_system_errno(connection_.get());
  if (sqlite3_extended_errcode(connection_.get()) == SQLITE_READONLY_ROLLBACK) {
    cause = "its run was stopped within a commit, which must be undone; copy the folder to a writable place";
  } else if (code == SQLITE_BUSY) {
    cause = fmt::format("another program has kept it locked for {} s; close that one", busy_seconds);
  } else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0) {
    cause += fmt::format(" ({})", std::generic_category().message(system_error));
  }
  const std::string message = fmt::format("{}: {}", file_.string(), cause);
  if (code == SQLITE_READONLY || (code == SQLITE_CANTOPEN && system_error == EACCES)) throw BadInput(message);
  throw std::runtime_error(message);
}

sqlite3_stmt* Database::prepared(const std::string& statement) {
  if (const auto known = statements_.find(statement); known != statements_.end()) return known->second.get();
  sqlite3_stmt* made = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), statement.c_str(), -1, &made, nullptr));
  statements_.emplace(statement, Statement(made, sqlite3_finalize));
  return made;
}

std::vector<Database::Row> Database::run(const std::string& statement, std::initializer_list<Value> values) {
  const Statement running(prepared(statement), [](sqlite3_stmt* ended) {
    sqlite3_reset(ended);
    return sqlite3_clear_bindings(ended);
  });
  int index = 0;
  for (const Value& value : values) check(bind(running.get(), ++index, value));

  std::vector<Row> rows;
  int code = SQLITE_OK;
  while ((code = sqlite3_step(running.get())) == SQLITE_ROW) {
    std::vector<Value>& row = rows.emplace_back().values;
    row.resize(sqlite3_column_count(running.get()));
    for (int column = 0; column < std::ssize(row); ++column)
      row[column] = column_value(running.get(), column);
  }
  check(code);
  return rows;
}

bool Database::has_waiting_changes() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

void Database::write(const std::function<void()>& step) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    step();
  } catch (...) {
    failure_ = std::current_exception();
    // After some errors SQLite has rolled back already, so this may fail harmlessly.
    sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::change(const std::function<void()>& changes) {
  const bool is_part_of_another = std::exchange(changing_, true);
  write([&] {
    if (!has_waiting_changes()) run("BEGIN IMMEDIATE");
    changes();
  });
  if (is_part_of_another) return;
  changing_ = false;
  if (seconds_committing_ <= most_share_committing * since_opening_.seconds()) commit();
}

void Database::commit() {
  if (changing_ && !failure_) throw std::logic_error("a commit within a change would store half of it");
  const Stopwatch stopwatch;
  write([&] {
    if (has_waiting_changes()) run("COMMIT");
  });
  seconds_committing_ += stopwatch.seconds();
}

std::string Database::bytes() {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> image(
      sqlite3_serialize(connection_.get(), "main", &size, 0), sqlite3_free);
  if (!image) throw std::bad_alloc();
  return {image.get(), image.get() + size};
}

}  // namespace brood
