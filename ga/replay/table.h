// The accuracy of every network of a small space, from real training: see docs/replay.md.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>

#include "ga/genetic/individual.h"
#include "ga/network/settings.h"

namespace brood {

/// The settings that decide which genomes are legal.
inline constexpr std::array<std::string_view, 7> space_setting_names{
    "units", "stems", "length", "pools", "head", "max-parameters", "max-flops"};

struct ReplayTable {
  std::string note;  ///< one line, such as the data's credit
  ImageShape image;
  int classes = 0;
  SettingValues space;     ///< by `space_setting_names`, and the `initial-length` that a search starts from
  SettingValues training;  ///< for people to read; nothing depends on it
  std::map<std::string, Score> scores;  ///< the fitness is the accuracy

  /// A replayed search that saw much of the table would say nothing about searching.
  int most_evaluations() const { return static_cast<int>(scores.size() / 10); }
  /// Throws BadInput if the table lacks it.
  const Score& score(const std::string& genome) const;
  /// From 1: one more than the genomes that beat this score.
  int rank(const Score& of) const;
};

/// Whether the file begins as a table of any version does.
bool is_replay_table(const std::filesystem::path& path);

/// Throws BadInput, naming the file and the line.
ReplayTable read_replay_table(const std::filesystem::path& path);

std::string to_text(const ReplayTable& table);

/// The same however the file's lines end.
std::string fingerprint(const ReplayTable& table);

}  // namespace brood
