// A model as LIBSVM's tools read it. Feature i is the table's i-th column, not counting the label; the
// categories of all categorical columns are numbered after the last column.
#pragma once

#include <optional>
#include <string>

#include "engine/table/table_model.h"

namespace brood {

/// LIBSVM has the radial kernel and the polynomial one, but no mixture of them.
bool libsvm_has(const svm::Kernel& kernel);

/// For svm-predict. Classes keep their names if those are all integers, and are otherwise numbered from 0.
std::string libsvm_model_text(const TableModel& model);

/// For svm-scale -r: takes a table's numbers to the model's features, and drops the columns left out.
/// Nothing if the indices start at 0, since svm-scale would not scale the zeros of that feature.
std::optional<std::string> libsvm_range_text(const Encoding& encoding);

/// For svm-predict and svm-train: rows of the encoding's features. A row whose label is not one of the
/// model's classes gets one that no class has.
std::string libsvm_data_text(const TableModel& model, const svm::Features& rows, std::span<const int> labels);

}  // namespace brood
