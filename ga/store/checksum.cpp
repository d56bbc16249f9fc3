#include "ga/store/checksum.h"

#include <fmt/format.h>

namespace brood {
namespace {

std::vector<std::string> summed_tables(Database& database) {
  std::vector<std::string> tables;
  for (const auto& row : database.run("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != "
                                      "'checksum' AND name NOT GLOB 'sqlite_*'"))
    tables.push_back(row.text(0));
  return tables;
}

/// The SQL for the digest of the row that goes by that name.
std::string row_digest(Database& database, const std::string& table, std::string_view row) {
  std::string arguments = fmt::format("'{}'", table);
  for (const auto& column : database.run("SELECT name FROM pragma_table_info(?)", {table}))
    arguments += fmt::format(", {}.\"{}\"", row, column.text(0));
  return fmt::format("digest({})", arguments);
}

std::int64_t sum_of_rows(Database& database) {
  const auto sum = [&](std::string_view digest, std::string_view rows) {
    return database.run(fmt::format("SELECT coalesce(sum({}), 0) FROM {}", digest, rows)).at(0).integer(0);
  };
  std::int64_t total = sum("digest(sql)", "sqlite_schema WHERE name NOT GLOB 'sqlite_*'");
  for (const std::string& table : summed_tables(database))
    total += sum(row_digest(database, table, "one"), fmt::format("\"{}\" AS one", table));
  return total;
}

}  // namespace

void add_checksum(Database& database) {
  database.run("CREATE TABLE checksum (value INTEGER) STRICT");
  database.run("INSERT INTO checksum VALUES (?)", {sum_of_rows(database)});
}

void verify_checksum(Database& database) {
  const std::string verdict = database.run("PRAGMA integrity_check(1)").at(0).text(0);
  if (verdict != "ok") database.refuse_as_damaged(verdict.substr(verdict.rfind('\n') + 1));
  if (database.run("SELECT 1 FROM checksum WHERE value IS NULL OR value = ?", {sum_of_rows(database)})
          .empty())
    database.refuse_as_damaged("its rows are not those that brood stored");
}

void maintain_checksum(Database& database) {
  for (const std::string& table : summed_tables(database)) {
    const std::string added = " + " + row_digest(database, table, "new");
    const std::string removed = " - " + row_digest(database, table, "old");
    for (const auto& [event, terms] :
         {std::pair("INSERT", added), std::pair("DELETE", removed), std::pair("UPDATE", added + removed)}) {
      database.run(fmt::format(
          R"(CREATE TEMP TRIGGER "{0} {1}" AFTER {0} ON main."{1}" BEGIN UPDATE checksum SET value = value{2}; END)",
          event, table, terms));
    }
  }
}

}  // namespace brood
