#include "ga/svm/setting_list.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "kernels/errors.h"

namespace brood {
namespace {

constexpr int max_settings = 100'000;

struct Parameter {
  const char* name;
  double least;
  double most;
  bool whole = false;
};

constexpr Parameter cost{"C", 1e-12, 1e12};
constexpr Parameter width{"gamma", 0, 1e12};
constexpr Parameter mix{"p", 0, 1};
constexpr Parameter degree{"degree", 1, 7, true};
constexpr Parameter offset{"r", 0, 1e6};
constexpr Parameter scale{"scale", 1e-12, 1e12};

/// A blank cell or an absent column gives `otherwise`, if there is one.
double value_of(const DataTable& table, int row, const Parameter& parameter,
                std::optional<double> otherwise) {
  const std::optional<int> index = find_column(table, parameter.name);
  if (!index && otherwise) return *otherwise;
  if (!index) {
    throw BadInput(
        fmt::format("{}: it has no column '{}'; start it with a header such as C,gamma or C,gamma,p,degree,r",
                    table.source, parameter.name));
  }
  const TableColumn& column = table.columns[*index];
  const double number = column.number(row);
  if (std::isnan(number) && !column.is_word(row) && otherwise) return *otherwise;
  if (number >= parameter.least && number <= parameter.most &&
      (!parameter.whole || number == std::floor(number)))
    return number;
  throw BadInput(fmt::format("{}: expected a {}number from {:g} to {:g}, not '{:.40}'",
                             table.place(row, column), parameter.whole ? "whole " : "", parameter.least,
                             parameter.most, column.text(row)));
}

}  // namespace

std::vector<svm::Setting> read_svm_setting_list(const std::filesystem::path& path, Reporter& reporter) {
  const DataTable table = read_table(path, {.names = {cost.name, width.name}});
  if (table.rows() > max_settings)
    throw BadInput(fmt::format("{}: it has more than {} settings; divide it", table.source, max_settings));
  std::vector<svm::Setting> settings(table.rows());
  for (int row = 0; row < table.rows(); ++row) {
    settings[row].cost = value_of(table, row, cost, std::nullopt);
    svm::Kernel& kernel = settings[row].kernel;
    kernel.mix = value_of(table, row, mix, 1);
    if (kernel.mix > 0) kernel.gamma = value_of(table, row, width, std::nullopt);
    if (kernel.mix == 1) continue;
    kernel.degree = static_cast<int>(value_of(table, row, degree, 3));
    kernel.offset = value_of(table, row, offset, 0);
    kernel.scale = value_of(table, row, scale, 1);
  }

  std::map<int, std::string> others;
  for (int index = 0; index < std::ssize(table.columns); ++index) others[index] = table.columns[index].name;
  for (const Parameter& parameter : {cost, width, mix, degree, offset, scale})
    others.erase(find_column(table, parameter.name).value_or(-1));
  for (const std::string& note : table.notes) reporter.note(fmt::format("{}: {}", table.source, note));
  for (const auto& [index, name] : others)
    reporter.note(fmt::format("{}: '{}' is passed over, as it is not C, gamma, p, degree, r or scale",
                              table.source, name));
  return settings;
}

}  // namespace brood
