#include "ga/network/preparation.h"

#include <fmt/format.h>

#include "engine/data/mirroring.h"
#include "engine/wording.h"
#include "ga/network/plan.h"

namespace brood {

DataSet load_and_audit(const std::filesystem::path& path, const SettingValues& settings, Reporter& reporter) {
  // All presets load alike.
  const LoadOptions options = parse_settings(with_preset(settings, "quick")).loading;
  DataSet data = load_data_set(path, options, [&](double done) { reporter.progress("decoding", done); });
  for (const std::string& line : findings_of(data.audit)) reporter.note(line);
  return data;
}

DataSet load_and_report(const std::filesystem::path& path, const SettingValues& settings,
                        const Hardware& hardware, Reporter& reporter) {
  DataSet data = load_and_audit(path, settings, reporter);
  for (const auto& device : hardware.devices) {
    reporter.note(fmt::format("device: {}; lanes: {}", device->info().name, hardware.lanes_on(*device)));
  }
  return data;
}

SettingValues resolve_settings(SettingValues given, std::string_view default_preset, const DataSet& data) {
  SettingValues values = with_preset(std::move(given), default_preset);
  if (!parse_settings(values).flip.has_value())
    values["flip"] = flips_are_safe(*data.training) ? "true" : "false";
  values["image-size"] = fmt::format("{}x{}", data.training->shape.height, data.training->shape.width);
  return values;
}

Problem problem_of(const Settings& settings, const DataSet& data, const Hardware& hardware) {
  const int images = data.training->count();
  const int limit = settings.split.train_limit;
  return {data.training->shape, data.classes(), limit > 0 ? std::min(images, limit) : images,
          hardware.first().info().kind != "cpu", static_cast<int>(hardware.devices.size())};
}

Settings planned_settings(const SettingValues& given, const DataSet& data, const Hardware& hardware) {
  const SettingValues values = resolve_settings(given, hardware.default_preset(), data);
  return parse_settings(plan_search(values, problem_of(parse_settings(values), data, hardware)));
}

Split split_for_evaluation(const Settings& settings, const DataSet& data, Reporter& reporter) {
  Split split = split_stratified(data.training->labels, data.classes(), settings.evaluation_split(),
                                 data.originals, data.given_validation);
  reporter.note(fmt::format("evaluations draw on {} images and are scored on {} others",
                            split.training.size(), split.validation.size()));
  std::vector<std::string> ignored;
  ignored.reserve(split.unvalidated_classes.size());
  for (const int label : split.unvalidated_classes) ignored.push_back(data.class_names[label]);
  if (!ignored.empty())
    reporter.note("classes with no validation image, which fitness ignores: " + listed(ignored));
  return split;
}

}  // namespace brood
