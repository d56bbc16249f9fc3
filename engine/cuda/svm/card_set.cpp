#include "engine/cuda/svm/card_set.h"

namespace brood::svm {
namespace {

std::int64_t row_pairs(const SortedSet& set) {
  return std::int64_t{set.features.rows()} * set.features.rows();
}

std::vector<double> column_after_column(const Features& features) {
  const std::int64_t rows = features.rows();
  std::vector<double> values(rows * features.columns);
  for (int row = 0; row < rows; ++row)
    features.for_each(row, [&](int column, float value) { values[column * rows + row] = value; });
  return values;
}

}  // namespace

std::int64_t CardSet::bytes(const SortedSet& set) {
  return bytes_of<double>(std::int64_t{set.features.rows()} * set.features.columns) + setting_bytes(set);
}

std::int64_t CardSet::setting_bytes(const SortedSet& set) {
  return bytes_of<double>(set.features.rows()) + bytes_of<int>(set.features.columns);
}

std::int64_t CardSet::matrix_bytes(const SortedSet& set) { return bytes_of<float>(row_pairs(set)); }

std::int64_t CardSet::prepare(const Batch& batch, std::int64_t most_product_bytes) {
  const SortedSet& set = batch.set;
  if (!features_) features_ = stream_.upload(column_after_column(set.features));
  if (!unmasked_.norms) unmasked_ = upload_columns(set, used_columns({}, set.features.columns));

  const std::int64_t product_bytes = bytes_of<double>(row_pairs(set));
  if (product_bytes > most_product_bytes) {
    products_.reset();
  } else if (!products_ && batch.wants_products()) {
    const DeviceArray<double> products = stream_.allocate<double>(row_pairs(set));
    cuda::enqueue_products(stream_.site(), unmasked_.values, products.get());
    products_ = products;
  }
  return products_ ? product_bytes : 0;
}

CardSetting CardSet::open(const SortedSet& set, const Setting& setting, bool with_matrix) {
  const std::vector<int> columns = used_columns(setting, set.features.columns);
  const bool masked = std::ssize(columns) < set.features.columns;
  CardSetting opened = masked ? upload_columns(set, columns) : unmasked_;
  if (with_matrix) opened.matrix = stream_.allocate<float>(row_pairs(set));
  opened.values.kernel = setting.kernel;
  opened.values.products = masked ? nullptr : products_.get();
  opened.values.matrix = opened.matrix.get();
  return opened;
}

void CardSet::fill_matrix(const CardSetting& setting) {
  if (setting.matrix) cuda::enqueue_matrix(stream_.site(), setting.values, setting.matrix.get());
}

CardSetting CardSet::upload_columns(const SortedSet& set, const std::vector<int>& columns) {
  CardSetting setting{.columns = stream_.upload(columns), .norms = stream_.upload(set.norms(columns))};
  setting.values = {.rows = set.features.rows(),
                    .depth = static_cast<int>(columns.size()),
                    .columns = setting.columns.get(),
                    .features = features_.get(),
                    .norms = setting.norms.get()};
  return setting;
}

}  // namespace brood::svm
