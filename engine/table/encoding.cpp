// Applies an encoding to a table.
#include "engine/table/encoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/table/binding.h"
#include "engine/table/numbers.h"
#include "engine/table/row_selection.h"
#include "kernels/errors.h"

namespace brood {
namespace {

/// Keeps the squares of features, summed over any number of columns, within a float.
constexpr double largest_feature = 1e15;

/// Takes the features of some rows, column after column.
class FeatureWriter {
 public:
  FeatureWriter(const Encoding& encoding, const DataTable& table, int rows)
      : source_(table.source), features_{encoding.features()} {
    if (encoding.gives_sparse_rows()) {
      features_.starts.resize(rows + 1);
    } else {
      check_size(std::int64_t{rows} * features_.columns);
      features_.values.resize(std::int64_t{rows} * features_.columns);
    }
  }

  void put(int place, int feature, float value) {
    if (!features_.is_sparse()) {
      features_.values[std::int64_t{place} * features_.columns + feature] = value;
    } else if (value != 0) {
      check_size(std::ssize(entries_) + 1);
      entries_.push_back({place, feature, value});
      ++features_.starts[place];
    }
  }

  svm::Features finish() {
    if (!features_.is_sparse()) return std::move(features_);
    // Each row is filled from its end, which leaves `starts` at its start.
    std::partial_sum(features_.starts.begin(), features_.starts.end(), features_.starts.begin());
    features_.values.resize(entries_.size());
    features_.indices.resize(entries_.size());
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      const std::size_t at = --features_.starts[entry->place];
      features_.values[at] = entry->value;
      features_.indices[at] = entry->feature;
    }
    return std::move(features_);
  }

 private:
  struct Entry {
    int place;
    int feature;
    float value;
  };

  void check_size(std::int64_t values) const {
    if (values <= max_table_cells) return;
    throw BadInput(
        fmt::format("{}: its rows of {} features pass the limit of {} values; use fewer rows, or --ignore",
                    source_, features_.columns, max_table_cells));
  }

  const std::string& source_;
  svm::Features features_;
  std::vector<Entry> entries_;
};

class Encoder {
 public:
  Encoder(const Encoding& encoding, const DataTable& table)
      : encoding_(encoding),
        table_(table),
        bound_(bind_columns(encoding, table)),
        blanks_(bound_.size()),
        unseen_(bound_.size()) {}

  svm::Features encode(std::span<const int> rows) {
    const RowSelection selection(rows);
    FeatureWriter writer(encoding_, table_, selection.size());
    for (int index = 0, first = 0; index < std::ssize(bound_);
         first += encoding_.columns[index++].features()) {
      if (bound_[index] == nullptr) continue;
      const EncodedColumn& column = encoding_.columns[index];
      const TableColumn& cells = *bound_[index];
      const auto impute = [&](int place) {
        for (int own = 0; own < column.features(); ++own)
          writer.put(place, first + own, column.blank_features[own]);
        ++blanks_[index];
      };
      const auto put_number = [&](int place, int row, double number) {
        if (std::isnan(number) && !cells.is_word(row)) return impute(place);
        writer.put(place, first, scaled(column, cells, row, number));
      };
      const auto put_category = [&](int place, int row, double /*number*/) {
        const std::string category = cells.category(row);
        const auto found = std::ranges::lower_bound(column.categories, category);
        if (category.empty()) {
          if (!column.is_tick_box()) impute(place);
        } else if (found == column.categories.end() || *found != category) {
          ++unseen_[index];
        } else {
          writer.put(place, first + static_cast<int>(found - column.categories.begin()), 1);
        }
      };
      if (column.role == ColumnRole::categorical) {
        selection.for_each(cells, put_category);
      } else if (column.offset != 0) {
        selection.for_each(cells, put_number);
      } else {
        selection.for_each_stored(cells, put_number);
      }
    }
    return writer.finish();
  }

  void add_notes(std::vector<std::string>* notes) const {
    const auto add = [&](const char* what, const std::vector<int>& counts) {
      std::vector<std::string> columns;
      for (std::size_t index = 0; index < counts.size(); ++index) {
        if (counts[index] > 0)
          columns.push_back(fmt::format("{} in {}", counts[index], encoding_.columns[index].name));
      }
      if (notes != nullptr && !columns.empty()) notes->push_back(what + listed(columns));
    };
    add("blanks given the training mean: ", blanks_);
    add("unseen or rare categories, which match none: ", unseen_);
  }

 private:
  float scaled(const EncodedColumn& column, const TableColumn& cells, int row, double number) const {
    if (std::isnan(number)) {
      throw BadInput(fmt::format("{}: '{:.40}' is not a number; correct it or leave it blank",
                                 table_.place(row, cells), cells.text(row)));
    }
    if (cells.unit != column.unit && !unit_in(cells.text(row)).empty()) {
      throw BadInput(
          fmt::format("{}: '{:.40}' has another unit than the training table, which had {}; convert it",
                      table_.place(row, cells), cells.text(row), column.unit.empty() ? "none" : column.unit));
    }
    const double feature = (number - column.offset) / column.scale;
    if (!(std::abs(feature) <= largest_feature)) {
      throw BadInput(
          fmt::format("{}: {:g} is too far from the column's other values; correct it or leave it blank",
                      table_.place(row, cells), number));
    }
    return static_cast<float>(feature);
  }

  const Encoding& encoding_;
  const DataTable& table_;
  std::vector<const TableColumn*> bound_;
  std::vector<int> blanks_;
  std::vector<int> unseen_;
};

}  // namespace

int Encoding::features() const {
  int count = 0;
  for (const EncodedColumn& column : columns) count += column.features();
  return count;
}

bool Encoding::gives_sparse_rows() const {
  // Categories give zeros too. With fewer than these, vector instructions make up for them.
  constexpr int fewest_features = 200;
  constexpr int features_a_column = 20;
  const auto used = std::ranges::count_if(columns, &EncodedColumn::is_used);
  return mostly_zeros || features() >= std::max<std::int64_t>(fewest_features, features_a_column * used);
}

svm::Features encode(const Encoding& encoding, const DataTable& table, std::span<const int> rows,
                     std::vector<std::string>* notes) {
  Encoder encoder(encoding, table);
  svm::Features features = encoder.encode(rows);
  encoder.add_notes(notes);
  return features;
}

void encode_in_batches(const Encoding& encoding, const DataTable& table, std::span<const int> rows,
                       std::vector<std::string>* notes,
                       const std::function<void(std::span<const int>, const svm::Features&)>& take) {
  constexpr int most_rows = 16'384;
  constexpr int most_dense_values = 16 * max_features;
  const std::size_t batch = encoding.gives_sparse_rows()
                                ? most_rows
                                : std::clamp(most_dense_values / encoding.features(), 1, most_rows);
  Encoder encoder(encoding, table);
  for (std::size_t first = 0; first < rows.size(); first += batch) {
    const std::span<const int> some = rows.subspan(first, std::min(batch, rows.size() - first));
    take(some, encoder.encode(some));
  }
  encoder.add_notes(notes);
}

std::vector<int> all_rows(const DataTable& table) {
  std::vector<int> rows(table.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace brood
