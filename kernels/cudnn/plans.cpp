#include "kernels/cudnn/plans.h"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/errors.h"

namespace brood::cudnn {
namespace {

constexpr int most_engines = 48;

bool is_acceptable(const Descriptor& configuration) {
  const Descriptor engine =
      configuration.descriptors(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1).at(0);
  const auto numerical = engine.values<cudnnBackendNumericalNote_t>(
      CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  const auto behaviour = engine.values<cudnnBackendBehaviorNote_t>(
      CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE, CUDNN_BEHAVIOR_NOTE_TYPE_COUNT);
  return std::ranges::count(numerical, CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC) +
             std::ranges::count(numerical, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) +
             std::ranges::count(behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) ==
         0;
}

}  // namespace

Plans::Plans(PlanTarget target, Pattern pattern, const ConvolutionShape& shape, Heuristics first)
    : target_(std::move(target)), shape_(shape), graph_(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
  if (target_.handle != nullptr)
    graph_.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, target_.handle);
  graph_.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations(pattern, shape)).finish();
  ask(first);
}

void Plans::ask(Heuristics list) {
  const auto mode = list == Heuristics::fastest ? CUDNN_HEUR_MODE_A : CUDNN_HEUR_MODE_FALLBACK;
  Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  if (target_.description) heuristics.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *target_.description);
  heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph_)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
  tried_ = 0;
  try {
    engines_ = heuristics.finish().descriptors(CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                               CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, most_engines);
  } catch (const Unsupported&) {
    engines_.clear();  // The next list may still have one.
  }
}

void Plans::try_next_engine() {
  const Descriptor& engine = engines_[tried_++];
  if (!is_acceptable(engine)) return;
  Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
  if (target_.description) {
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *target_.description);
  } else {
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, target_.handle);
  }
  try {
    plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine).finish();
  } catch (const Unsupported&) {
    return;  // The heuristics do not promise that an engine supports the graph.
  }
  if (plan.values<std::int64_t>(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1).at(0) <=
      workspace_bytes) {
    plans_.push_back(plan);
  }
}

const Descriptor& Plans::plan(int index) {
  const auto search = [&] {
    while (std::ssize(plans_) <= index && tried_ < engines_.size()) try_next_engine();
  };
  search();
  if (plans_.empty()) {
    ask(Heuristics::fallback);
    search();
  }
  if (plans_.empty()) {
    throw Unsupported(
        fmt::format("cuDNN has no deterministic engine for a {0}x{0} window from {1} to {2} channels on "
                    "{3}x{4}x{5} pixels",
                    shape_.kernel, shape_.inputs, shape_.outputs, shape_.batch, shape_.height, shape_.width));
  }
  return plans_[std::min<std::size_t>(index, plans_.size() - 1)];
}

}  // namespace brood::cudnn
