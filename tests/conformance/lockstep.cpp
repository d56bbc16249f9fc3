#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "kernels/errors.h"
#include "tests/conformance/checks.h"
#include "tests/reference/ops.h"

namespace brood::conformance {
namespace {

using reference::HostArena;

constexpr std::size_t most_faults_shown = 5;

std::string text(View view) { return fmt::format("{}/{}", view.channels, view.pitch); }
std::string text(const Activation& input) { return text(input.view) + (input.norm.present() ? "+norm" : ""); }
std::string text(const Gradient& source) {
  return text(source.view) + (source.corrected() ? "+correction" : "");
}

std::string text(const Sink& sink) {
  return fmt::format("{}{}{}{}{}{}", text(sink.input), sink.rectified ? "+rectified" : "",
                     sink.addend.present() ? "+addend" : "", sink.sums != absent ? "+sums" : "",
                     sink.shared_sums != absent ? "+shared" : "", sink.present() ? "" : " (absent)");
}

/// The op's kind and whichever parts of a shape it has. Views are written channels/pitch.
std::string describe(const Op& any) {
  constexpr auto kinds = std::to_array({"Augment", "Convolve", "Join", "Pool", "GlobalPool", "Linear", "Loss",
                                        "LinearBackward", "GlobalPoolBackward", "PoolBackward", "Propagate",
                                        "ConvolveBackward", "Collect", "Orthogonalise", "Update", "Advance"});
  static_assert(kinds.size() == std::variant_size_v<Op>);
  std::string line = kinds.at(any.index());
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { op.kernel; }) line += fmt::format(" {0}x{0}", op.kernel);
        if constexpr (requires { op.kind; }) line += op.kind == Pooling::max ? " max" : " average";
        if constexpr (requires { op.extent; }) {
          line += fmt::format(" on {}x{}x{}", op.extent.batch, op.extent.height, op.extent.width);
        }
        if constexpr (requires { op.features; }) line += fmt::format(" {} to {}", op.features, op.outputs);
        if constexpr (
            requires { op.input.pitch; } || requires { op.input.norm; })
          line += ", input " + text(op.input);
        if constexpr (requires { op.shortcut; }) line += ", shortcut " + text(op.shortcut);
        if constexpr (requires { op.output; }) line += ", output " + text(op.output);
        if constexpr (requires { op.sink; })
          line += ", source " + text(op.source) + ", sink " + text(op.sink);
      },
      any);
  return line;
}

std::string describe_stray_write(const HostArena& allowed, const HostArena& after) {
  const auto expected = allowed.bytes();
  if (std::memcmp(expected.data(), after.bytes().data(), expected.size()) == 0) return {};
  const auto first = std::ranges::mismatch(expected, after.bytes()).in1 - expected.begin();
  const auto last = std::mismatch(expected.rbegin(), expected.rend(), after.bytes().rbegin()).first;
  const StepState state = after.state();
  return fmt::format("wrote outside its outputs, between bytes {} and {}; state: overflow {}, diverged {}",
                     first, expected.rend() - last - 1, state.gradient_overflow, state.diverged);
}

/// Leaves both `before` and the device's arena as they should be after the op.
std::vector<std::string> check_op(Rig& rig, const Op& op, HostArena& before, HostArena& after) {
  std::vector<std::string> faults;
  const auto note = [&](std::string fault) {
    if (!fault.empty()) faults.push_back(std::move(fault));
  };
  try {
    rig.run({&op, 1});
  } catch (const Unsupported& error) {
    note(error.what());
  }
  rig.arena->read(0, after.bytes());
  const auto expectations = reference::expectations(op, {before, after, rig.target, rig.host_images()});
  for (const auto& expected : expectations) note(mismatch(expected, before, after));
  if (!faults.empty()) reference::execute(op, before, after, rig.target, rig.host_images());
  for (const auto& expected : expectations) before.copy(expected.place, after);
  note(describe_stray_write(before, after));
  if (!faults.empty()) rig.arena->write(0, before.bytes());
  return faults;
}

}  // namespace

std::string check_in_lockstep(Rig& rig, std::span<const Op> ops) {
  HostArena before = rig.snapshot();
  HostArena after = before;
  std::string report;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    const std::string title = fmt::format("op {} of {}: {}\n", index, ops.size(), describe(ops[index]));
    try {
      std::vector<std::string> faults = check_op(rig, ops[index], before, after);
      if (faults.empty()) continue;
      report += title;
      faults.resize(std::min(faults.size(), most_faults_shown));
      for (const std::string& fault : faults) report += "    " + fault + "\n";
    } catch (const std::exception& error) {
      return fmt::format("{}{}    stopped here: {}\n", report, title, error.what());
    }
  }
  return report;
}

std::string check_ops(Rig& rig) {
  StepState state = rig.state();
  state.evaluation_batch = 1;
  rig.set_state(state);
  std::string report = check_in_lockstep(rig, rig.program.training.ops);
  if (!report.empty()) report = "in training:\n" + report;
  try {
    const std::string evaluation = check_in_lockstep(rig, rig.program.evaluation.ops);
    return evaluation.empty() ? report : report + "in evaluation:\n" + evaluation;
  } catch (const DeviceFault& error) {
    return report + error.what();
  }
}

}  // namespace brood::conformance
