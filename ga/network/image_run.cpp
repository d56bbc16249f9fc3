#include "ga/network/image_run.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/hash.h"
#include "engine/json.h"
#include "ga/network/preparation.h"
#include "ga/store/stored_data.h"

namespace brood {
namespace {

std::string data_fingerprint(const DataSet& data) {
  const std::string names = fmt::format("{}", fmt::join(data.class_names, "\n"));
  return fmt::format("{}-{}-{:016x}", fingerprint(*data.training),
                     data.test ? fingerprint(*data.test) : "none", hash_text(names));
}

/// Adopts the run's rules for this model of device, storing them if it is new to the run.
void adopt_rules(RunStore& store, const Hardware& hardware) {
  const std::string model = hardware.first().info().name;
  const std::string key = model == store.fact("device_model") ? "rules" : "rules." + model;
  const std::string stored = store.fact(key);
  const std::string rules = share_rules(hardware, stored);
  if (rules != stored) store.set_fact(key, rules);
}

}  // namespace

Facts image_facts(std::string kind, const std::filesystem::path& path, const DataSet& data,
                  const SettingValues& given, std::string device_names, const Hardware& hardware) {
  Facts facts =
      common_facts(std::move(kind), path, data_fingerprint(data), given, std::move(device_names), hardware);
  const ImageShape image = data.training->shape;
  facts["image"] = fmt::format("{}x{}x{}", image.channels, image.height, image.width);
  facts["classes"] = json_text(data.class_names);
  facts["audit"] = to_json(data.audit);
  facts["rules"] = share_rules(hardware);
  return facts;
}

DataSet reload_images(RunStore& store, const std::filesystem::path& moved, const Hardware& hardware,
                      Reporter& reporter) {
  DataSet data = load_and_report(data_path(store, moved), store.settings(), hardware, reporter);
  accept_data(store, moved, data_fingerprint(data));
  adopt_rules(store, hardware);
  compare_platform(store, hardware, reporter);
  return data;
}

}  // namespace brood
