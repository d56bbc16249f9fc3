#include "ga/svm/run_record.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "ga/svm/settings.h"

namespace brood {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FeatureGroup, features, variance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SvmResult, genome, cv_accuracy, cv_balanced_accuracy, switched_off,
                                   features, support_vectors, generations, evaluations)

namespace {

using Json = nlohmann::json;

/// Outcomes are kept by the number of generations, so an extension finds none of them.
std::string outcome_key(RunStore& store, std::string_view name) {
  return fmt::format("svm.{}.{}", store.settings().at("generations"), name);
}

}  // namespace

Estimate estimate_from(std::string method, std::span<const Confusion> confusion) {
  Estimate estimate{std::move(method), 0, accuracy_of(confusion), balanced_accuracy(confusion)};
  for (const Confusion& cell : confusion) estimate.rows += static_cast<int>(cell.count);
  // Wilson's interval, which stays honest at an accuracy of 1.
  constexpr double quantile = 1.959964;
  const double pull = quantile * quantile / estimate.rows;
  const double centre = (estimate.accuracy + pull / 2) / (1 + pull);
  const double radius =
      std::sqrt(pull * (estimate.accuracy * (1 - estimate.accuracy) + pull / 4)) / (1 + pull);
  estimate.interval = {std::max(centre - radius, 0.0), std::min(centre + radius, 1.0)};
  return estimate;
}

Facts svm_facts(const std::vector<std::string>& classes, const std::vector<std::string>& summary,
                const SvmSpace& space) {
  return {{"classes", Json(classes).dump()},
          {"summary", fmt::format("{}", fmt::join(summary, "\n"))},
          {"svm.feature_groups", Json(space.groups()).dump()}};
}

SvmSpace stored_svm_space(RunStore& store) {
  return {svm_settings().parse(store.settings()).genes, Json::parse(store.fact("svm.feature_groups"))};
}

void store_svm_result(RunStore& store, const SvmResult& result, const std::vector<Confusion>& confusion) {
  FinalResult common{.genome = result.genome, .parameters = result.support_vectors, .confusion = confusion};
  Json record = result;
  record["status"] = to_string(result.status);
  if (result.estimate) {
    common.test_accuracy = result.estimate->accuracy;
    record["estimate"] = result.estimate->method;
  }
  store.set_result(common);
  store.set_fact(outcome_key(store, "result"), record.dump());
}

std::optional<SvmResult> stored_svm_result(RunStore& store) {
  const std::string text = store.fact(outcome_key(store, "result"));
  if (text.empty()) return std::nullopt;
  const Json record = Json::parse(text);
  auto result = record.get<SvmResult>();
  result.best = stored_svm_space(store).decode(result.genome);
  result.status = parse_status(record.at("status").get<std::string>());
  if (record.contains("estimate"))
    result.estimate = estimate_from(record["estimate"], store.result().value().confusion);
  return result;
}

std::optional<std::vector<int>> stored_outer_fold(RunStore& store, int fold) {
  const std::string text = store.fact(outcome_key(store, fmt::format("outer_fold.{}", fold)));
  if (text.empty()) return std::nullopt;
  return Json::parse(text).get<std::vector<int>>();
}

void store_outer_fold(RunStore& store, int fold, const std::vector<int>& predictions) {
  store.set_fact(outcome_key(store, fmt::format("outer_fold.{}", fold)), Json(predictions).dump());
}

}  // namespace brood
