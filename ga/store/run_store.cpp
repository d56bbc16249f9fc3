#include "ga/store/run_store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "engine/files.h"
#include "engine/hash.h"
#include "engine/locked_file.h"
#include "ga/store/checksum.h"
#include "ga/store/run_folder.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x42524F44;  // "BROD"
constexpr std::int64_t format_version = 1;
/// An evaluation of this length is worth a commit of its own, however slow the disk has been.
constexpr double long_evaluation_seconds = 10;

// clang-format off
constexpr std::array schema{
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "split (image INTEGER PRIMARY KEY, validation INTEGER NOT NULL)",
    "evaluations (conditions TEXT, genome TEXT, status TEXT NOT NULL, fitness REAL, loss REAL,"
        " parameters INTEGER NOT NULL, flops INTEGER NOT NULL, seconds REAL NOT NULL, cause TEXT NOT NULL,"
        " accuracy REAL, latency REAL, PRIMARY KEY (conditions, genome))",
    "individuals (generation INTEGER, place INTEGER, conditions TEXT NOT NULL, genome TEXT NOT NULL,"
        " parent TEXT NOT NULL, mate TEXT NOT NULL, mutation TEXT NOT NULL, PRIMARY KEY (generation, place))",
    "survivors (generation INTEGER, place INTEGER, genome TEXT NOT NULL, PRIMARY KEY (generation, place))",
    "strategies (generation INTEGER, strategy TEXT, probability REAL NOT NULL,"
        " PRIMARY KEY (generation, strategy))",
    "rounds (round INTEGER, place INTEGER, conditions TEXT NOT NULL, genome TEXT NOT NULL,"
        " epochs REAL NOT NULL, PRIMARY KEY (round, place))",
    "phases (phase TEXT PRIMARY KEY, seconds REAL NOT NULL)",
    "result (genome TEXT NOT NULL, test_accuracy REAL, parameters INTEGER NOT NULL, flops INTEGER NOT NULL)",
    "files (name TEXT NOT NULL, digest TEXT NOT NULL)",
    "curve (epochs REAL NOT NULL, loss REAL NOT NULL)",
    "confusion (label INTEGER NOT NULL, predicted INTEGER NOT NULL, count INTEGER NOT NULL)",
    "mistakes (label INTEGER NOT NULL, predicted INTEGER NOT NULL, pixels TEXT NOT NULL)",
};
// clang-format on

/// Read by `score_of`.
constexpr std::string_view score_columns =
    "status, fitness, loss, parameters, flops, seconds, cause, accuracy, latency";
constexpr int after_score = 9;

Score score_of(const Database::Row& row) {
  return {parse_status(row.text(0)), row.real(1), row.real(2), row.integer(3), row.integer(4),
          row.real(5).value_or(0),   row.text(6), row.real(7), row.real(8)};
}

int small_integer(const Database::Row& row, int column) { return static_cast<int>(row.integer(column)); }

std::vector<std::uint8_t> from_hexadecimal(std::string_view digits) {
  std::vector<std::uint8_t> bytes(digits.size() / 2);
  for (std::size_t index = 0; index < bytes.size(); ++index)
    std::from_chars(&digits[2 * index], &digits[2 * index] + 2, bytes[index], 16);
  return bytes;
}

/// Whether rows of conditions and genome are exactly this population.
bool lists(const std::vector<Database::Row>& rows, const std::string& conditions,
           const Population& population) {
  return std::ranges::equal(rows, population, [&](const Database::Row& row, const Individual& individual) {
    return row.text(0) == conditions && row.text(1) == individual.genome;
  });
}

std::string digest_of(const fs::path& file) { return fmt::format("{:016x}", hash_text(read_file(file))); }

std::string new_database(const Facts& facts, const SettingValues& settings, const Split& split) {
  Database database;
  database.run(fmt::format("PRAGMA application_id = {}", application_id));
  database.run(fmt::format("PRAGMA user_version = {}", format_version));
  for (const char* table : schema) database.run(fmt::format("CREATE TABLE {} STRICT", table));
  for (const auto& [name, value] : facts) database.run("INSERT INTO facts VALUES (?, ?)", {name, value});
  for (const auto& [name, value] : settings)
    database.run("INSERT INTO settings VALUES (?, ?)", {name, value});
  for (const int validation : {0, 1}) {
    const std::vector<int>& images = validation == 1 ? split.validation : split.training;
    database.run("INSERT INTO split SELECT value, ? FROM json_each(?)",
                 {validation, fmt::format("[{}]", fmt::join(images, ","))});
  }
  add_checksum(database);
  return database.bytes();
}

}  // namespace

RunStore RunStore::create(const fs::path& folder, const Facts& facts, const SettingValues& settings,
                          const Split& split) {
  std::unique_ptr<LockedFile> lock = lock_for_new_run(folder);
  write_file_atomically(folder / run_files::database, new_database(facts, settings, split));
  return {folder, std::move(lock)};
}

RunStore RunStore::reopen(const fs::path& folder) { return {folder, lock_run(folder)}; }

RunStore::RunStore(const fs::path& folder) : RunStore(folder, nullptr) {}

RunStore::RunStore(const fs::path& folder, std::unique_ptr<LockedFile> lock)
    : folder_(folder),
      lock_(std::move(lock)),
      database_(database_of_run(folder), lock_ ? Database::Access::write : Database::Access::snapshot) {
  const std::string file = (folder / run_files::database).string();
  if (database_.run("PRAGMA application_id").at(0).integer(0) != application_id)
    throw BadInput(fmt::format("{} is not a run database of brood's", file));
  const std::int64_t version = database_.run("PRAGMA user_version").at(0).integer(0);
  if (version != format_version) {
    throw BadInput(
        fmt::format("{} has format {}, and this brood reads format {}; use the version that wrote it", file,
                    version, format_version));
  }
  verify_checksum(database_);
  if (lock_) maintain_checksum(database_);
}

RunStore::~RunStore() = default;

fs::path RunStore::model_path() const { return folder_ / run_files::model; }

fs::path RunStore::onnx_path() const { return folder_ / run_files::onnx; }

fs::path RunStore::report_path() const { return folder_ / run_files::report; }

fs::path RunStore::checkpoint_folder() const { return folder_ / run_files::checkpoints; }

void RunStore::write(const std::string& statement, std::initializer_list<Database::Value> values) {
  together([&] { database_.run(statement, values); });
}

std::string RunStore::fact(const std::string& name) {
  const auto rows = database_.run("SELECT value FROM facts WHERE name = ?", {name});
  return rows.empty() ? "" : rows.front().text(0);
}

void RunStore::set_fact(const std::string& name, const std::string& value) {
  write("INSERT INTO facts VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value", {name, value});
}

SettingValues RunStore::settings() {
  SettingValues values;
  for (const auto& row : database_.run("SELECT name, value FROM settings")) values[row.text(0)] = row.text(1);
  return values;
}

void RunStore::set_setting(const std::string& name, const std::string& value) {
  write("UPDATE settings SET value = ? WHERE name = ?", {value, name});
}

Split RunStore::split() {
  Split split;
  for (const auto& row : database_.run("SELECT image, validation FROM split ORDER BY image")) {
    (row.integer(1) == 1 ? split.validation : split.training).push_back(static_cast<int>(row.integer(0)));
  }
  return split;
}

std::optional<Score> RunStore::find_score(const std::string& conditions, const std::string& genome) {
  static const std::string query =
      fmt::format("SELECT {} FROM evaluations WHERE conditions = ? AND genome = ?", score_columns);
  const auto rows = database_.run(query, {conditions, genome});
  if (rows.empty()) return std::nullopt;
  return score_of(rows.front());
}

void RunStore::add_score(const std::string& conditions, const std::string& genome, const Score& score) {
  write("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        {conditions, genome, to_string(score.status), score.fitness, score.loss, score.parameters,
         score.flops, std::optional(score.seconds), score.cause, score.accuracy, score.latency});
  if (score.seconds >= long_evaluation_seconds) commit();
}

void RunStore::add_newborn(const std::string& conditions, const Population& newborn) {
  const int generation = newborn.front().generation;
  const auto stored = database_.run(
      "SELECT conditions, genome FROM individuals WHERE generation = ? ORDER BY place", {generation});
  if (lists(stored, conditions, newborn)) return;
  if (!stored.empty()) {
    throw BadInput(fmt::format(
        "{}: generation {} does not replay as it was stored; resume with brood {}, which began it",
        folder_.string(), generation, fact("version.brood")));
  }
  together([&] {
    int place = 0;
    for (const Individual& one : newborn) {
      database_.run("INSERT INTO individuals VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {generation, place++, conditions, one.genome, one.parent, one.mate, one.mutation});
    }
  });
}

void RunStore::add_generation(const Generation& generation) {
  together([&] {
    int place = 0;
    for (const Individual& survivor : generation.survivors) {
      database_.run("INSERT OR IGNORE INTO survivors VALUES (?, ?, ?)",
                    {generation.index, place++, survivor.genome});
    }
    for (const auto& [strategy, probability] : generation.strategy_probabilities) {
      database_.run("INSERT OR IGNORE INTO strategies VALUES (?, ?, ?)",
                    {generation.index, strategy, std::optional(probability)});
    }
  });
}

int RunStore::generations_begun() {
  return static_cast<int>(
      database_.run("SELECT coalesce(max(generation) + 1, 0) FROM individuals").at(0).integer(0));
}

Population RunStore::history(bool repeats) {
  const auto rows = database_.run(
      fmt::format("SELECT {}, genome, generation, parent, mate, mutation,"
                  " row_number() OVER (PARTITION BY conditions, genome ORDER BY generation, place)"
                  " FROM individuals JOIN evaluations USING (conditions, genome) ORDER BY generation, place",
                  score_columns));
  Population history;
  for (const auto& row : rows) {
    if (!repeats && row.integer(after_score + 5) > 1) continue;
    history.push_back({row.text(after_score), small_integer(row, after_score + 1), row.text(after_score + 2),
                       row.text(after_score + 3), row.text(after_score + 4), score_of(row)});
  }
  return history;
}

std::vector<StoredGeneration> RunStore::generations() {
  std::map<std::int64_t, StoredGeneration> by_index;
  for (const auto& row : database_.run("SELECT generation, genome FROM survivors ORDER BY generation, place"))
    by_index[row.integer(0)].survivors.push_back(row.text(1));
  for (const auto& row :
       database_.run("SELECT generation, strategy, probability FROM strategies ORDER BY rowid"))
    by_index[row.integer(0)].strategy_probabilities.emplace_back(row.text(1), row.real(2).value());
  std::vector<StoredGeneration> generations;
  generations.reserve(by_index.size());
  for (auto& [index, generation] : by_index) generations.push_back(std::move(generation));
  return generations;
}

void RunStore::add_round(int round, const std::string& conditions, double epochs,
                         const Population& entrants) {
  const auto stored =
      database_.run("SELECT conditions, genome FROM rounds WHERE round = ? ORDER BY place", {round});
  if (lists(stored, conditions, entrants)) return;
  together([&] {
    database_.run("DELETE FROM rounds WHERE round >= ?", {round});
    int place = 0;
    for (const Individual& one : entrants) {
      database_.run("INSERT INTO rounds VALUES (?, ?, ?, ?, ?)",
                    {round, place++, conditions, one.genome, std::optional(epochs)});
    }
  });
}

std::vector<Round> RunStore::rounds() {
  std::vector<Round> rounds;
  std::int64_t last = -1;
  for (const auto& row : database_.run(fmt::format(
           "SELECT {}, genome, round, epochs FROM rounds JOIN evaluations USING (conditions, genome)"
           " ORDER BY round, place",
           score_columns))) {
    if (std::exchange(last, row.integer(after_score + 1)) != row.integer(after_score + 1))
      rounds.push_back({row.real(after_score + 2).value()});
    rounds.back().entrants.push_back({.genome = row.text(after_score), .score = score_of(row)});
  }
  return rounds;
}

void RunStore::add_seconds(const std::string& phase, double seconds) {
  write("INSERT INTO phases VALUES (?, ?) ON CONFLICT DO UPDATE SET seconds = seconds + excluded.seconds",
        {phase, std::optional(seconds)});
}

std::vector<std::pair<std::string, double>> RunStore::phases() {
  std::vector<std::pair<std::string, double>> phases;
  for (const auto& row : database_.run("SELECT phase, seconds FROM phases ORDER BY rowid"))
    phases.emplace_back(row.text(0), row.real(1).value());
  return phases;
}

double RunStore::seconds() {
  return database_.run("SELECT total(seconds) FROM phases").at(0).real(0).value();
}

std::optional<FinalResult> RunStore::result() {
  const auto rows = database_.run("SELECT genome, test_accuracy, parameters, flops FROM result");
  if (rows.empty()) return std::nullopt;
  FinalResult result{rows[0].text(0), rows[0].real(1), rows[0].integer(2), rows[0].integer(3)};
  for (const auto& row : database_.run("SELECT epochs, loss FROM curve ORDER BY rowid"))
    result.curve.push_back({row.real(0).value(), row.real(1).value()});
  for (const auto& row : database_.run("SELECT label, predicted, count FROM confusion ORDER BY rowid"))
    result.confusion.push_back({small_integer(row, 0), small_integer(row, 1), row.integer(2)});
  for (const auto& row : database_.run("SELECT label, predicted, pixels FROM mistakes ORDER BY rowid"))
    result.mistakes.push_back({small_integer(row, 0), small_integer(row, 1), from_hexadecimal(row.text(2))});
  return result;
}

void RunStore::set_result(const FinalResult& result) {
  together([&] {
    for (const char* table : {"result", "files", "curve", "confusion", "mistakes"})
      database_.run(fmt::format("DELETE FROM {}", table));
    database_.run("INSERT INTO result VALUES (?, ?, ?, ?)",
                  {result.genome, result.test_accuracy, result.parameters, result.flops});
    for (const std::string_view name : run_files::models) {
      if (fs::exists(folder_ / name))
        database_.run("INSERT INTO files VALUES (?, ?)", {std::string(name), digest_of(folder_ / name)});
    }
    for (const CurvePoint& point : result.curve)
      database_.run("INSERT INTO curve VALUES (?, ?)",
                    {std::optional(point.epochs), std::optional(point.loss)});
    for (const Confusion& cell : result.confusion)
      database_.run("INSERT INTO confusion VALUES (?, ?, ?)", {cell.label, cell.predicted, cell.count});
    for (const Mistake& mistake : result.mistakes) {
      database_.run("INSERT INTO mistakes VALUES (?, ?, ?)",
                    {mistake.label, mistake.predicted, fmt::format("{:02x}", fmt::join(mistake.pixels, ""))});
    }
  });
  commit();
}

bool RunStore::has_model() {
  const auto files = database_.run("SELECT name, digest FROM files");
  const auto is_there = [&](const Database::Row& file) { return fs::exists(folder_ / file.text(0)); };
  for (const Database::Row& file : files) {
    const fs::path path = folder_ / file.text(0);
    if (!is_there(file) || digest_of(path) == file.text(1)) continue;
    throw BadInput(fmt::format(
        "{} is damaged or was replaced; move it away, and `brood resume` will train the model again",
        path.string()));
  }
  return !files.empty() && std::ranges::all_of(files, is_there);
}

}  // namespace brood
