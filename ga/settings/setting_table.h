// A command's settings are declared once, in a table: each one's name (the flag, the TOML key and the stored
// key), its help, its value in each preset, and how its text is read.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace brood {

/// Settings as text, by name: the form in which they are given, layered and stored.
using SettingValues = std::map<std::string, std::string>;

/// What a setting is about, which decides the commands that take it.
enum class Topic : std::uint8_t { general, space, evolution, training, evaluation, final_training };

/// In the order of the table's presets. One that is left out equals the one before it.
using PresetValues = std::array<std::string_view, 3>;

struct Setting {
  std::string_view name;
  Topic topic;
  std::string_view value_name;
  std::string_view help;
  PresetValues presets;

  std::string_view value_in(std::size_t preset) const;
};

template <class Target>
struct SettingRow {
  /// Throws BadInput, saying what it expected.
  using Read = void (*)(Target& target, std::string_view text);

  constexpr SettingRow(std::string_view name, Topic topic, std::string_view value_name, std::string_view help,
                       PresetValues presets, Read read)
      : setting{name, topic, value_name, help, presets}, read(read) {}

  Setting setting;
  Read read;
};

/// The part of a table that does not depend on what it is read into.
class SettingList {
 public:
  std::span<const Setting> settings() const { return settings_; }
  /// The values of the first row, which is `preset`.
  std::span<const std::string_view> preset_names() const;

  /// Throws BadInput for an unknown name, suggesting the nearest, or for a bad value.
  void check(std::string_view name, std::string_view text) const;
  /// `given`, completed from the preset that it names, or else from `default_preset`.
  SettingValues with_preset(SettingValues given, std::string_view default_preset) const;

 protected:
  using Read = std::function<void(std::size_t row, std::string_view text)>;

  SettingList(std::string_view command, Read try_out) : command_(command), try_out_(std::move(try_out)) {}
  void add(const Setting& setting) { settings_.push_back(setting); }
  void read_all(const SettingValues& values, const Read& read) const;

 private:
  std::size_t row_of(std::string_view name) const;
  std::size_t preset_of(std::string_view name) const;

  std::string_view command_;
  Read try_out_;
  std::vector<Setting> settings_;
};

template <class Target>
class SettingTable : public SettingList {
 public:
  /// `rows` must outlive the table. `command` is the one whose --help lists them all.
  SettingTable(std::string_view command, std::span<const SettingRow<Target>> rows)
      : SettingList(command,
                    [rows](std::size_t row, std::string_view text) {
                      Target scratch;
                      rows[row].read(scratch, text);
                    }),
        rows_(rows) {
    for (const SettingRow<Target>& row : rows) add(row.setting);
  }

  /// Reads the rows in order. `values` must be complete. Throws BadInput, naming the setting.
  Target parse(const SettingValues& values) const {
    Target target;
    read_all(values, [&](std::size_t row, std::string_view text) { rows_[row].read(target, text); });
    return target;
  }

 private:
  std::span<const SettingRow<Target>> rows_;
};

}  // namespace brood
