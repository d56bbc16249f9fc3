#include "ga/replay/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "engine/files.h"
#include "engine/hash.h"
#include "ga/settings/values.h"

namespace brood {
namespace {

using Text = std::string_view;

constexpr Text signature = "brood replay table";
constexpr Text format_version = "1";
constexpr Text columns = "genome,status,accuracy,parameters,flops";
constexpr Text space_prefix = "space.";
constexpr Text training_prefix = "training.";
constexpr std::int64_t max_cost = 1'000'000'000'000'000;
constexpr int max_megabytes = 100;

class Reader {
 public:
  ReplayTable read(Text text) && {
    int number = 0;
    const Text line_end = text.find('\n') == Text::npos ? "\r" : "\n";
    for (const Text line : split_text(without_byte_order_mark(text), line_end)) {
      ++number;
      if (!line.empty()) at_place(fmt::format("line {}", number), [&] { (this->*read_line_)(line); });
    }
    check_whole();
    return std::move(table_);
  }

 private:
  void read_signature(Text line) {
    if (!line.starts_with(signature))
      throw BadInput("this is not a replay table; `brood tabulate` makes one");
    const Text version = trimmed(line.substr(signature.size()));
    if (version != format_version) {
      throw BadInput(fmt::format("the table has format {:.20}, and this brood reads format {}", version,
                                 format_version));
    }
    read_line_ = &Reader::read_header;
  }

  void read_header(Text line) {
    if (line == columns) {
      read_line_ = &Reader::read_row;
      return;
    }
    const std::size_t colon = line.find(':');
    if (colon == Text::npos) throw BadInput(fmt::format("expected NAME: VALUE, or the columns {}", columns));
    const Text name = trimmed(line.substr(0, colon));
    const Text value = trimmed(line.substr(colon + 1));
    if (name == "note") {
      table_.note = value;
    } else if (name == "image") {
      table_.image = parse_image_shape(value);
    } else if (name == "classes") {
      table_.classes = parse_int(value, 2, 100'000);
    } else if (name == "genomes") {
      genomes_ = parse_count(value, 1, max_megabytes * 1'000'000);
    } else if (name.starts_with(space_prefix)) {
      search_settings().check(name.substr(space_prefix.size()), value);
      table_.space[std::string(name.substr(space_prefix.size()))] = value;
    } else if (name.starts_with(training_prefix)) {
      table_.training[std::string(name.substr(training_prefix.size()))] = value;
    } else {
      throw BadInput(fmt::format("unknown name '{:.60}'", name));
    }
  }

  void read_row(Text line) {
    const std::vector<Text> cells = split_text(line, ",");
    if (cells.size() != 5) throw BadInput(fmt::format("expected the five values {}", columns));
    Score score{.status = parse_status(cells[1]),
                .parameters = parse_count(cells[3], 0, max_cost),
                .flops = parse_count(cells[4], 0, max_cost)};
    if (score.status == Status::ok) {
      score.fitness = score.accuracy = parse_real(cells[2], 0, 1);
    } else {
      score.cause = "it failed when the table was made";
    }
    if (!table_.scores.emplace(to_string(parse_architecture(cells[0])), score).second)
      throw BadInput(fmt::format("{} is listed twice", cells[0]));
  }

  void check_whole() const {
    const auto require = [](bool present, Text name) {
      if (!present) throw BadInput(fmt::format("its header has no value for '{}'", name));
    };
    const auto require_setting = [&](Text name) {
      const auto found = table_.space.find(std::string(name));
      require(found != table_.space.end() && found->second != "auto",
              fmt::format("{}{}", space_prefix, name));
    };
    require(table_.image.values() > 0, "image");
    require(table_.classes > 0, "classes");
    require(genomes_ > 0, "genomes");
    std::ranges::for_each(space_setting_names, require_setting);
    require_setting("initial-length");
    if (std::ssize(table_.scores) != genomes_) {
      throw BadInput(fmt::format("it lists {} genomes, and its header says {}; restore it from a copy",
                                 table_.scores.size(), genomes_));
    }
  }

  void (Reader::*read_line_)(Text) = &Reader::read_signature;
  ReplayTable table_;
  std::int64_t genomes_ = 0;
};

}  // namespace

const Score& ReplayTable::score(const std::string& genome) const {
  const auto found = scores.find(genome);
  if (found == scores.end()) throw BadInput(fmt::format("{} is not in the replay table", genome));
  return found->second;
}

int ReplayTable::rank(const Score& of) const {
  return 1 + static_cast<int>(
                 std::ranges::count_if(scores, [&](const auto& row) { return beats(row.second, of); }));
}

bool is_replay_table(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(64, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return trimmed(without_byte_order_mark(start)).starts_with(signature);
}

ReplayTable read_replay_table(const std::filesystem::path& path) {
  const std::string text = read_file(path, max_megabytes);
  return at_place(path.string(), [&] { return Reader().read(text); });
}

std::string to_text(const ReplayTable& table) {
  std::string text = fmt::format("{} {}\n", signature, format_version);
  if (!table.note.empty()) text += fmt::format("note: {}\n", table.note);
  text += fmt::format("image: {}x{}x{}\nclasses: {}\ngenomes: {}\n", table.image.channels, table.image.height,
                      table.image.width, table.classes, table.scores.size());
  for (const auto& [name, value] : table.space) text += fmt::format("{}{}: {}\n", space_prefix, name, value);
  for (const auto& [name, value] : table.training)
    text += fmt::format("{}{}: {}\n", training_prefix, name, value);
  text += fmt::format("\n{}\n", columns);
  for (const auto& [genome, score] : table.scores) {
    text += fmt::format("{},{},{},{},{}\n", genome, to_string(score.status),
                        score.accuracy ? fmt::format("{:.6g}", *score.accuracy) : "", score.parameters,
                        score.flops);
  }
  return text;
}

std::string fingerprint(const ReplayTable& table) {
  return fmt::format("{:016x}", hash_text(to_text(table)));
}

}  // namespace brood
