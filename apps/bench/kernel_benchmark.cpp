#include "apps/bench/kernel_benchmark.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <map>

#include "engine/profiling/shape_text.h"
#include "engine/profiling/test_bed.h"

namespace brood {
namespace {

/// Each has a device of its own, since rules belong to a device.
struct Contender {
  Contender(std::string name, std::shared_ptr<Device> opened, const Measurement& measurement,
            ImageSpan images = {})
      : name(std::move(name)),
        device(std::move(opened)),
        bed(*device, measurement.sharing, measurement.cache_bytes, images) {}

  std::string name;
  std::shared_ptr<Device> device;
  TestBed bed;
};

View packed(Offset number, int channels) { return {number, channels, channels}; }

std::optional<Op> bare_convolution(const Op& op) {
  if (const auto* forward = std::get_if<Convolve>(&op)) {
    const ConvolutionShape shape = shape_of(*forward);
    return Convolve{forward->extent, shape.kernel, {packed(0, shape.inputs)}, 1, packed(2, shape.outputs)};
  }
  const auto* backward = std::get_if<ConvolveBackward>(&op);
  if (backward == nullptr) return {};
  const ConvolutionShape shape = shape_of(*backward);
  const Sink sink{.input = {packed(0, shape.inputs)},
                  .output = backward->sink.present() ? packed(3, shape.inputs) : View{}};
  return ConvolveBackward{backward->extent, shape.kernel, {packed(2, shape.outputs)}, 1, sink, 4};
}

/// In half precision, rivals may mask a few pixels differently where a ReLU's input is near zero.
double tolerance(const Op& op, int element_bytes) {
  if (element_bytes == 4) return 1e-3;
  return std::holds_alternative<ConvolveBackward>(op) ? 5e-2 : 1e-2;
}

std::vector<ShapeResults> costliest_first(const Workload& workload, const Target& target,
                                          const Roofline& roofline) {
  std::map<std::pair<std::size_t, std::string>, ShapeResults> distinct;
  for (const std::string& genome : workload.genomes) {
    const Program program = workload.program(genome, target);
    for (const Op& op : program.training.ops) {
      if (!spans_network(op))
        ++distinct.try_emplace({op.index(), shape_text(op)}, ShapeResults{op}).first->second.count;
    }
  }
  std::vector<ShapeResults> shapes;
  for (auto& [key, shape] : distinct) {
    shape.roofline_seconds =
        static_cast<double>(shape.count) * roofline.seconds(work_of(shape.op, target.element_bytes));
    shapes.push_back(shape);
  }
  std::ranges::stable_sort(shapes, std::greater{}, &ShapeResults::roofline_seconds);
  return shapes;
}

double roofline_seconds(const std::vector<ShapeResults>& shapes) {
  double seconds = 0;
  for (const ShapeResults& shape : shapes) seconds += shape.roofline_seconds;
  return seconds;
}

class Contest {
 public:
  Contest(const Measurement& measurement, const Roofline& roofline)
      : measurement_(measurement), roofline_(roofline) {}

  /// `expected` is empty if there is nothing to compare with.
  KernelResult enter(const std::string& name, Contender& contender, const Op& op,
                     const OpOutputs& expected) const {
    TestBed& bed = contender.bed;
    KernelResult result{name, method(contender, op), work_of(op, bed.element_bytes()), "wrong"};
    try {
      const OpOutputs outputs = bed.outputs(op);
      const double error = relative_error(outputs, expected.empty() ? outputs : expected);
      if (!expected.empty() && std::isfinite(error)) result.error = error;
      if (!(error <= tolerance(op, bed.element_bytes()))) return result;
      result.check = expected.empty() ? "finite" : "agrees";
      result.warm = bed.time(op, Cache::warm, roofline_.repeats(result.work), measurement_.samples);
      result.cold = bed.time(op, Cache::cold, roofline_.repeats(result.work), measurement_.samples);
    } catch (const Unsupported&) {
      return {name, result.method, result.work, "unsupported"};
    }
    return result;
  }

  std::vector<KernelResult> hold(const Op& op, Contender& shipped, Contender& reference,
                                 std::list<Contender>& rivals) const {
    if (method(shipped, op).empty()) return {enter(shipped.name, shipped, op, {})};
    const OpOutputs expected = reference.bed.outputs(op);
    std::vector<KernelResult> results{enter(shipped.name, shipped, op, expected)};
    for (Contender& rival : rivals) {
      const bool applies = method(rival, op) == rival.name.substr(0, rival.name.find(' '));
      if (applies)
        results.push_back(enter(rival.name, rival, op, &rival == &reference ? OpOutputs{} : expected));
    }
    if (const std::optional<Op> bare = bare_convolution(op))
      results.push_back(enter("bare", reference, *bare, {}));
    return results;
  }

 private:
  std::string method(Contender& contender, const Op& op) const {
    return contender.device->method(op, measurement_.sharing);
  }

  const Measurement& measurement_;
  Roofline roofline_;
};

}  // namespace

KernelResults time_kernels(const Measurement& measurement, const OpenDevice& open,
                           std::vector<std::string> rival_names, Reporter& reporter) {
  const std::shared_ptr<Device> device = open();
  if (rival_names.empty()) rival_names = device->rivals();
  rival_names.insert(rival_names.begin(), device->rivals().at(0));
  KernelResults results{.device = device->info().name, .contenders = {"shipped"}};
  std::list<Contender> rivals;
  for (const std::string& name : rival_names) {
    if (std::ranges::count(rivals, name, &Contender::name) > 0) continue;
    std::unique_ptr<Device> forced = open();
    force_rival(*forced, name);
    rivals.emplace_back(name, std::move(forced), measurement);
    results.contenders.push_back(name);
  }
  results.contenders.emplace_back("bare");

  results.roofline = measure_roofline(*device, measurement.sharing, measurement.cache_bytes);
  results.shapes =
      costliest_first(measurement.workload, device->target(measurement.sharing), results.roofline);
  results.distinct_shapes = std::ssize(results.shapes);
  const double all_seconds = roofline_seconds(results.shapes);
  results.shapes.resize(std::min(results.shapes.size(), measurement.top));
  results.covered_share = roofline_seconds(results.shapes) / all_seconds;

  const ResidentData resident = measurement.workload.random_data(*device);
  Contender shipped("shipped", device, measurement, resident.data().training);
  const Contest contest(measurement, results.roofline);
  double done = 0;
  for (ShapeResults& shape : results.shapes) {
    reporter.progress("timing kernels", done++ / static_cast<double>(results.shapes.size()));
    shape.results = contest.hold(shape.op, shipped, rivals.front(), rivals);
  }
  return results;
}

}  // namespace brood
