#include "apps/bench/profile_tables.h"

#include <algorithm>
#include <map>

#include "engine/profiling/shape_text.h"
#include "kernels/op_names.h"

namespace brood {
namespace {

struct Tally {
  std::int64_t ops = 0;
  double seconds = 0;
  double roofline_seconds = 0;
  Work work;

  double gap() const { return seconds - roofline_seconds; }
  void add(const Tally& other) {
    ops += other.ops;
    seconds += other.seconds;
    roofline_seconds += other.roofline_seconds;
    work += other.work;
  }
};

using Labels = std::vector<std::string>;

Table table_of(Labels columns) {
  columns.insert(columns.end(), {"count", "us", "roofline_us", "gap_us", "of_roofline", "bytes", "flops",
                                 "gb_per_s", "tflop_per_s"});
  return {columns};
}

void add_row(Table& table, std::vector<Cell> cells, const Tally& tally) {
  cells.insert(cells.end(), {tally.ops, tally.seconds * 1e6, tally.roofline_seconds * 1e6, tally.gap() * 1e6,
                             tally.roofline_seconds / tally.seconds, tally.work.bytes, tally.work.flops,
                             static_cast<double>(tally.work.bytes) / tally.seconds / 1e9,
                             static_cast<double>(tally.work.flops) / tally.seconds / 1e12});
  table.rows.push_back(std::move(cells));
}

Table largest_gaps(const Labels& columns, const std::map<Labels, Tally>& tallies, std::size_t top) {
  std::multimap<double, const Labels*, std::greater<>> by_gap;
  for (const auto& [labels, tally] : tallies) by_gap.emplace(tally.gap(), &labels);
  Table table = table_of(columns);
  for (const auto& [gap, labels] : by_gap) {
    if (table.rows.size() < top) add_row(table, {labels->begin(), labels->end()}, tallies.at(*labels));
  }
  return table;
}

/// The input, the genome's units, the head and the update, with the index of each op's among them.
std::pair<Labels, std::vector<std::size_t>> parts_of(const ProfiledGenome& one) {
  Labels names{"input"};
  for (const Unit& unit : parse_architecture(one.genome).units) names.push_back(to_string(unit));
  names.insert(names.end(), {"head", "update"});
  const Pass& pass = one.program.training;
  std::vector<std::size_t> parts;
  for (std::size_t index = 0; index < pass.ops.size(); ++index) {
    const Op& op = pass.ops[index];
    const bool in_a_unit_or_input = pass.units[index] >= 0 || std::holds_alternative<Augment>(op);
    parts.push_back(in_a_unit_or_input ? pass.units[index] + 1 : names.size() - (spans_network(op) ? 1 : 2));
  }
  return {names, parts};
}

std::vector<Tally> op_tallies(const ProfiledGenome& one, const Roofline& roofline) {
  std::vector<Tally> tallies;
  for (const Op& op : one.program.training.ops) {
    const Work work = work_of(op, one.program);
    tallies.push_back({1, one.profile.ops[tallies.size()].seconds, roofline.seconds(work), work});
  }
  return tallies;
}

Labels shape_labels(const ProfiledGenome& one, std::size_t index) {
  const Op& op = one.program.training.ops[index];
  return {std::string(name_of(op)), spans_network(op) ? "" : shape_text(op), one.methods[index]};
}

Result ops_and_units(const ProfiledGenome& one, const Roofline& roofline) {
  const auto [names, parts] = parts_of(one);
  const std::vector<Tally> tallies = op_tallies(one, roofline);
  std::vector<Tally> part_tallies(names.size());
  Table ops = table_of({"unit", "op", "shape", "method", "spread"});
  for (std::size_t index = 0; index < tallies.size(); ++index) {
    const Labels labels = shape_labels(one, index);
    add_row(ops, {names[parts[index]], labels[0], labels[1], labels[2], one.profile.ops[index].spread},
            tallies[index]);
    part_tallies[parts[index]].add(tallies[index]);
  }
  Table units = table_of({"unit"});
  for (std::size_t part = 0; part < names.size(); ++part) add_row(units, {names[part]}, part_tallies[part]);
  return {{"ops", ops}, {"units", units}};
}

}  // namespace

Result profile_tables(std::span<const ProfiledGenome> genomes, const Roofline& roofline, std::size_t top) {
  std::map<Labels, Tally> by_shape;
  std::map<Labels, Tally> by_kind;
  std::map<Labels, Tally> by_unit;
  Table by_genome = table_of({"genome", "step_us"});
  Tally total;
  for (const ProfiledGenome& one : genomes) {
    const auto [names, parts] = parts_of(one);
    const std::vector<Tally> tallies = op_tallies(one, roofline);
    Tally own;
    for (std::size_t index = 0; index < tallies.size(); ++index) {
      const Labels labels = shape_labels(one, index);
      for (Tally* tally :
           {&own, &by_shape[labels], &by_kind[{labels[0], labels[2]}], &by_unit[{names[parts[index]]}]})
        tally->add(tallies[index]);
    }
    add_row(by_genome, {one.genome, one.profile.step.seconds * 1e6}, own);
    total.add(own);
  }
  const auto sum = [&](auto seconds_of) {
    double seconds = 0;
    for (const ProfiledGenome& one : genomes) seconds += seconds_of(one);
    return seconds;
  };
  Result result{{"genomes", by_genome}, {"units", largest_gaps({"unit"}, by_unit, top)}};
  if (genomes.size() == 1) result = ops_and_units(genomes.front(), roofline);
  result.insert(result.end(),
                {{"shapes", largest_gaps({"op", "shape", "method"}, by_shape, top)},
                 {"kinds", largest_gaps({"op", "method"}, by_kind, by_kind.size())},
                 {"step_ms", sum([](const auto& one) { return one.profile.step.seconds; }) * 1e3},
                 {"ops_ms", total.seconds * 1e3},
                 {"roofline_ms", total.roofline_seconds * 1e3},
                 {"bytes", total.work.bytes},
                 {"flops", total.work.flops},
                 {"compile_seconds", sum([](const auto& one) { return one.compile_seconds; })},
                 {"allocation_seconds", sum([](const auto& one) { return one.profile.allocation_seconds; })},
                 {"planning_seconds", sum([](const auto& one) { return one.profile.planning_seconds; })},
                 {"capture_seconds", sum([](const auto& one) { return one.profile.capture_seconds; })}});
  return result;
}

}  // namespace brood
