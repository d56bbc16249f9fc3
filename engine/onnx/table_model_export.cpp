// All of it is in double, as ONNX's own SVMClassifier has neither the mixed kernel nor the precision.
#include "engine/onnx/table_model_export.h"

#include <cmath>

#include "engine/onnx/onnx_graph.h"

namespace brood {
namespace {

using Type = OnnxGraph::Type;
using Integers = OnnxGraph::Integers;
using Reals = std::vector<double>;

class Exporter {
 public:
  Exporter(OnnxGraph& graph, const TableModel& model)
      : graph_(graph), model_(model), machine_(model.machine) {}

  /// Rows × features. A numeric feature has no code that a cell could equal, and a categorical one no slope.
  std::string features(const std::string& table) {
    Integers sources;
    Reals offsets;
    Reals slopes;
    Reals blanks;
    std::vector<float> codes;
    for (int index = 0; index < std::ssize(model_.encoding.columns); ++index) {
      const EncodedColumn& column = model_.encoding.columns[index];
      const bool numeric = column.role == ColumnRole::numeric;
      for (int own = 0; own < column.features(); ++own) {
        sources.push_back(index);
        offsets.push_back(column.offset);
        slopes.push_back(numeric ? 1 / column.scale : 0);
        blanks.push_back(column.blank_features[own]);
        codes.push_back(numeric ? NAN : static_cast<float>(own));
      }
    }
    const std::string cells = columns(table, list(sources));
    const std::string centred = graph_.node("Sub", {cast(cells, Type::float64), list(offsets)});
    const std::string known =
        graph_.node("Add", {graph_.node("Mul", {centred, list(slopes)}),
                            cast(graph_.node("Equal", {cells, list(codes)}), Type::float64)});
    return graph_.node("Where", {graph_.node("IsNaN", {cells}), list(blanks), known});
  }

  /// Rows × support vectors.
  std::string kernel_values(const std::string& features) {
    const svm::Kernel& kernel = machine_.setting.kernel;
    const std::string products =
        machine_.vectors.is_sparse() ? sparse_products(features) : dense_products(features);
    std::vector<std::string> terms;
    if (kernel.mix > 0) {
      const std::string squares = graph_.node(
          "Add", {graph_.node("ReduceSumSquare", {features}, {{"axes", Integers{1}}}), list(vector_norms())});
      const std::string distances = graph_.node("Sub", {squares, times(products, 2)});
      terms.push_back(times(graph_.node("Exp", {times(distances, -kernel.gamma)}), kernel.mix));
    }
    if (kernel.mix < 1) {
      const std::string base =
          graph_.node("Add", {times(products, kernel.scale), list(Reals{kernel.offset})});
      terms.push_back(times(graph_.node("Pow", {base, list(Reals(1, kernel.degree))}), 1 - kernel.mix));
    }
    return terms.size() == 1 ? terms.front() : graph_.node("Add", terms);
  }

  /// Rows × pairs of classes.
  std::string decisions(const std::string& kernel_values) {
    const int others = machine_.classes() - 1;
    const std::size_t vectors = machine_.vectors.rows();
    std::vector<std::string> shares;  // of each class's vectors, in each of its pairs
    std::int64_t first = 0;
    for (const int count : machine_.counts) {
      Reals coefficients;
      for (std::int64_t vector = first; vector < first + count; ++vector) {
        for (int other = 0; other < others; ++other)
          coefficients.push_back(machine_.coefficients[other * vectors + vector]);
      }
      const std::string own = graph_.node(
          "Slice", {kernel_values, list(Integers{first}), list(Integers{first + count}), list(Integers{1})});
      shares.push_back(graph_.node("MatMul", {own, graph_.constant(coefficients, {count, others})}));
      first += count;
    }
    const std::string all = graph_.node("Concat", shares, across_columns_);
    Integers of_first;
    Integers of_second;
    for (const auto& [one, other] : pairs()) {
      of_first.push_back(one * others + other - 1);
      of_second.push_back(other * others + one);
    }
    const std::string sums =
        graph_.node("Add", {columns(all, list(of_first)), columns(all, list(of_second))});
    return graph_.node("Sub", {sums, list(machine_.rho)});
  }

  /// Rows × classes.
  std::string votes(const std::string& decisions) {
    const int others = machine_.classes() - 1;
    const std::string won = cast(graph_.node("Greater", {decisions, list(Reals{0})}), Type::float32);
    const std::string lost = graph_.node("Sub", {list(std::vector<float>{1}), won});
    Integers ballots(static_cast<std::size_t>(machine_.classes()) * others);
    std::int64_t pair = 0;
    for (const auto& [one, other] : pairs()) {
      ballots[one * others + other - 1] = pair;
      ballots[other * others + one] = std::ssize(machine_.rho) + pair++;
    }
    const std::string gathered = columns(graph_.node("Concat", {won, lost}, across_columns_),
                                         graph_.constant(ballots, {machine_.classes(), others}));
    return graph_.node("ReduceSum", {gathered, list(Integers{2})}, {{"keepdims", std::int64_t{0}}});
  }

  std::string labels(const std::string& votes) {
    const std::string winners =
        graph_.node("ArgMax", {votes}, {{"axis", std::int64_t{1}}, {"keepdims", std::int64_t{0}}});
    return graph_.node("Gather", {list(model_.classes.names), winners});
  }

 private:
  std::string dense_products(const std::string& features) {
    const svm::Features& vectors = machine_.vectors;
    const std::string stored = graph_.constant(vectors.values, {vectors.rows(), vectors.columns});
    return graph_.node("MatMul", {features, cast(graph_.node("Transpose", {stored}), Type::float64)});
  }

  /// ONNX has no sparse product. Each is the rise, over its vector, of the running sum of all terms.
  std::string sparse_products(const std::string& features) {
    const svm::Features& vectors = machine_.vectors;
    Integers indices{0};  // a term of zero, for the first vector to rise from
    std::vector<float> values{0};
    indices.insert(indices.end(), vectors.indices.begin(), vectors.indices.end());
    values.insert(values.end(), vectors.values.begin(), vectors.values.end());
    const std::string terms =
        graph_.node("Mul", {columns(features, list(indices)), cast(list(values), Type::float64)});
    const std::string sums = graph_.node("CumSum", {terms, graph_.constant(Integers{1}, {})});
    const std::string after = columns(sums, list(Integers(vectors.starts.begin() + 1, vectors.starts.end())));
    const std::string before =
        columns(sums, list(Integers(vectors.starts.begin(), vectors.starts.end() - 1)));
    return graph_.node("Sub", {after, before});
  }

  Reals vector_norms() const {
    Reals norms(machine_.vectors.rows());
    for (int row = 0; row < std::ssize(norms); ++row) {
      for (const double value : machine_.vectors.row(row)) norms[row] += value * value;
    }
    return norms;
  }

  std::vector<std::pair<int, int>> pairs() const {
    std::vector<std::pair<int, int>> all;
    for (int one = 0; one < machine_.classes(); ++one) {
      for (int other = one + 1; other < machine_.classes(); ++other) all.emplace_back(one, other);
    }
    return all;
  }

  template <class Value>
  std::string list(const std::vector<Value>& values) {
    return graph_.constant(values, {std::ssize(values)});
  }
  std::string times(const std::string& value, double factor) {
    return factor == 1 ? value : graph_.node("Mul", {value, list(Reals{factor})});
  }
  std::string cast(const std::string& value, Type type) {
    return graph_.node("Cast", {value}, {{"to", static_cast<std::int64_t>(type)}});
  }
  std::string columns(const std::string& matrix, const std::string& indices) {
    return graph_.node("Gather", {matrix, indices}, across_columns_);
  }

  OnnxGraph& graph_;
  const TableModel& model_;
  const svm::Model& machine_;
  const OnnxGraph::Attributes across_columns_{{"axis", std::int64_t{1}}};
};

}  // namespace

void write_onnx(const std::filesystem::path& path, const TableModel& model) {
  constexpr std::int64_t rows = OnnxGraph::any_size;
  OnnxGraph graph("svm");
  Exporter exporter(graph, model);
  const std::string table = graph.input("table", Type::float32, {rows, std::ssize(model.encoding.columns)});
  const std::string decisions = exporter.decisions(exporter.kernel_values(exporter.features(table)));
  const std::string votes = exporter.votes(decisions);
  graph.output(exporter.labels(votes), "label", Type::text, {rows});
  graph.output(graph.node("Identity", {votes}), "votes", Type::float32, {rows, model.classes.size()});
  graph.output(graph.node("Identity", {decisions}), "decisions", Type::float64,
               {rows, std::ssize(model.machine.rho)});
  graph.describe("classes", classes_as_json(model));
  graph.describe("columns", columns_as_json(model));
  graph.write(path);
}

}  // namespace brood
