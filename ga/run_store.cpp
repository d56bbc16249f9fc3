#include "ga/run_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <system_error>
#include <utility>

#include "engine/files.h"
#include "kernels/errors.h"

namespace brood {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t application_id = 0x42524F44;  // "BROD"
constexpr std::int64_t format_version = 1;
constexpr std::string_view database_name = "run.db";
constexpr std::string_view model_name = "model.safetensors";
constexpr std::string_view onnx_name = "model.onnx";
constexpr std::string_view report_name = "report.html";
constexpr std::string_view checkpoints_name = "run.checkpoints";

constexpr std::array schema{
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
    "CREATE TABLE split (image INTEGER PRIMARY KEY, validation INTEGER NOT NULL) STRICT",
    "CREATE TABLE evaluations (conditions TEXT, genome TEXT, status TEXT NOT NULL, fitness REAL, loss REAL,"
    " parameters INTEGER NOT NULL, flops INTEGER NOT NULL, seconds REAL NOT NULL, cause TEXT NOT NULL,"
    " accuracy REAL, latency REAL, PRIMARY KEY (conditions, genome)) STRICT",
    "CREATE TABLE individuals (generation INTEGER, place INTEGER, conditions TEXT NOT NULL, genome TEXT NOT "
    "NULL,"
    " parent TEXT NOT NULL, mate TEXT NOT NULL, mutation TEXT NOT NULL, PRIMARY KEY (generation, place)) "
    "STRICT",
    "CREATE TABLE survivors (generation INTEGER, place INTEGER, genome TEXT NOT NULL,"
    " PRIMARY KEY (generation, place)) STRICT",
    "CREATE TABLE strategies (generation INTEGER, strategy TEXT, probability REAL NOT NULL,"
    " PRIMARY KEY (generation, strategy)) STRICT",
    "CREATE TABLE result (genome TEXT NOT NULL, test_accuracy REAL, parameters INTEGER NOT NULL,"
    " flops INTEGER NOT NULL) STRICT",
    "CREATE TABLE rounds (round INTEGER, place INTEGER, conditions TEXT NOT NULL, genome TEXT NOT NULL,"
    " epochs REAL NOT NULL, PRIMARY KEY (round, place)) STRICT",
    "CREATE TABLE phases (phase TEXT PRIMARY KEY, seconds REAL NOT NULL) STRICT",
    "CREATE TABLE curve (epochs REAL NOT NULL, loss REAL NOT NULL) STRICT",
    "CREATE TABLE confusion (label INTEGER NOT NULL, predicted INTEGER NOT NULL, count INTEGER NOT NULL) "
    "STRICT",
    "CREATE TABLE mistakes (label INTEGER NOT NULL, predicted INTEGER NOT NULL, pixels TEXT NOT NULL) STRICT",
};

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

fs::path existing_database(const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_regular_file(folder / database_name, ignored)) return folder / database_name;
  throw BadInput(fmt::format("{} holds no run: it has no {}. Name the folder that was given to --out",
                             folder.string(), database_name));
}

}  // namespace

FolderLock::FolderLock(const fs::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  if (descriptor_ >= 0) close(descriptor_);
  throw BadInput(fmt::format("{}: {}", folder.string(),
                             error == EWOULDBLOCK
                                 ? "another brood process is using this folder; wait for it, or stop it"
                                 : std::generic_category().message(error)));
}

FolderLock::~FolderLock() { close(descriptor_); }

void RunStore::refuse_existing(const fs::path& folder) {
  for (const std::string_view name : {database_name, model_name, onnx_name, report_name, checkpoints_name}) {
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) {
      throw BadInput(
          fmt::format("{0} already holds a run ({1}); choose another --out, or go on with `brood resume {0}`",
                      folder.string(), name));
    }
  }
}

void RunStore::create(const fs::path& folder, const Facts& facts, const SettingValues& settings,
                      const Split& split) {
  refuse_existing(folder);
  Database database;
  database.run(fmt::format("PRAGMA application_id = {}", application_id));
  database.run(fmt::format("PRAGMA user_version = {}", format_version));
  database.transaction([&] {
    for (const char* statement : schema) database.run(statement);
    for (const auto& [name, value] : facts) database.run("INSERT INTO facts VALUES (?, ?)", {name, value});
    for (const auto& [name, value] : settings)
      database.run("INSERT INTO settings VALUES (?, ?)", {name, value});
    for (const int validation : {0, 1}) {
      const std::vector<int>& images = validation == 1 ? split.validation : split.training;
      database.run("INSERT INTO split SELECT value, ? FROM json_each(?)",
                   {validation, fmt::format("[{}]", fmt::join(images, ","))});
    }
  });
  write_file_atomically(folder / database_name, database.bytes());
}

RunStore::RunStore(const fs::path& folder) : folder_(folder), database_(existing_database(folder)) {
  const std::string file = (folder / database_name).string();
  if (database_.run("PRAGMA application_id").at(0).integer(0) != application_id) {
    throw BadInput(fmt::format("{} is not a run database of brood's", file));
  }
  const std::int64_t version = database_.run("PRAGMA user_version").at(0).integer(0);
  if (version != format_version) {
    throw BadInput(
        fmt::format("{} has format {}, and this brood reads format {}; use the version that wrote it", file,
                    version, format_version));
  }
}

fs::path RunStore::model_path() const { return folder_ / model_name; }

fs::path RunStore::onnx_path() const { return folder_ / onnx_name; }

fs::path RunStore::report_path() const { return folder_ / report_name; }

fs::path RunStore::checkpoint_folder() const { return folder_ / checkpoints_name; }

void RunStore::in_batches(const std::function<void(const std::function<void()>& commit)>& work) {
  database_.transaction([&] {
    work([&] {
      database_.run("COMMIT");
      database_.run("BEGIN IMMEDIATE");
    });
  });
}

std::string RunStore::fact(const std::string& name) {
  const auto rows = database_.run("SELECT value FROM facts WHERE name = ?", {name});
  return rows.empty() ? "" : rows.front().text(0);
}

void RunStore::set_fact(const std::string& name, const std::string& value) {
  database_.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", {name, value});
}

SettingValues RunStore::settings() {
  SettingValues values;
  for (const auto& row : database_.run("SELECT name, value FROM settings")) values[row.text(0)] = row.text(1);
  return values;
}

void RunStore::set_setting(const std::string& name, const std::string& value) {
  database_.run("UPDATE settings SET value = ? WHERE name = ?", {value, name});
}

Split RunStore::split() {
  Split split;
  for (const auto& row : database_.run("SELECT image, validation FROM split ORDER BY image")) {
    (row.integer(1) == 1 ? split.validation : split.training).push_back(static_cast<int>(row.integer(0)));
  }
  return split;
}

std::optional<Score> RunStore::find_score(const std::string& conditions, const std::string& genome) {
  const auto rows = database_.run(
      fmt::format("SELECT {} FROM evaluations WHERE conditions = ? AND genome = ?", score_columns),
      {conditions, genome});
  if (rows.empty()) return std::nullopt;
  return score_of(rows.front());
}

void RunStore::add_score(const std::string& conditions, const std::string& genome, const Score& score) {
  database_.run("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                {conditions, genome, to_string(score.status), score.fitness, score.loss, score.parameters,
                 score.flops, std::optional(score.seconds), score.cause, score.accuracy, score.latency});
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
  database_.transaction([&] {
    int place = 0;
    for (const Individual& one : newborn) {
      database_.run("INSERT INTO individuals VALUES (?, ?, ?, ?, ?, ?, ?)",
                    {generation, place++, conditions, one.genome, one.parent, one.mate, one.mutation});
    }
  });
}

void RunStore::add_generation(const Generation& generation) {
  database_.transaction([&] {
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
      database_.run("SELECT count(DISTINCT generation) FROM individuals").at(0).integer(0));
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
  database_.transaction([&] {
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
  database_.run(
      "INSERT INTO phases VALUES (?, ?) ON CONFLICT DO UPDATE SET seconds = seconds + excluded.seconds",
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
  database_.transaction([&] {
    for (const char* table : {"result", "curve", "confusion", "mistakes"})
      database_.run(fmt::format("DELETE FROM {}", table));
    database_.run("INSERT INTO result VALUES (?, ?, ?, ?)",
                  {result.genome, result.test_accuracy, result.parameters, result.flops});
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
}

}  // namespace brood
