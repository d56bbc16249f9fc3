#include "engine/model_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "engine/data/image_files.h"
#include "engine/json.h"
#include "kernels/errors.h"

namespace brood {
namespace {

using Json = nlohmann::json;

const std::string& value_of(const Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  if (found == metadata.end()) throw BadInput(fmt::format("its metadata has no `{}`", key));
  return found->second;
}

Model model_of(TensorFile file) {
  const auto text = [&](const char* key) { return value_of(file.metadata, key); };
  const auto list = [&](const char* key) { return parse_json(text(key)); };
  if (text("kind") != "network") throw BadInput(fmt::format("its kind is {}, not network", text("kind")));
  if (text("resize") != image_rule) {
    throw BadInput(
        fmt::format("it prepares images by the rule {}, and this brood knows only {}; upgrade brood",
                    text("resize"), image_rule));
  }
  const Json input = list("input");
  Model model{parse_architecture(text("genome")),
              {input.at(0).get<int>(), input.at(1).get<int>(), input.at(2).get<int>()},
              list("classes").get<std::vector<std::string>>(),
              {},
              std::move(file.tensors)};
  const auto [channels, height, width] = model.image;
  if (std::min({channels, height, width}) < 1 || channels > max_image_channels ||
      1.0 * channels * height * width > std::numeric_limits<int>::max()) {
    throw BadInput(fmt::format("its input shape {} is impossible", json_text(input)));
  }
  if (model.class_names.empty()) throw BadInput("it has no classes");
  for (int channel = 0; channel < model.image.channels; ++channel) {
    model.normalisation.mean[channel] = list("mean").at(channel).get<float>();
    model.normalisation.deviation[channel] = list("deviation").at(channel).get<float>();
    if (model.normalisation.deviation[channel] <= 0) throw BadInput("its deviation is not positive");
  }
  return model;
}

}  // namespace

/// Both formats allow only strings here, so lists are JSON inside a string.
Metadata metadata_of(const Model& model) {
  const auto per_channel = [&](const auto& values) {
    return json_text(std::vector<float>(values.begin(), values.begin() + model.image.channels));
  };
  return {{"kind", "network"},
          {"genome", to_string(model.architecture)},
          {"input", json_text({model.image.channels, model.image.height, model.image.width})},
          {"resize", std::string(image_rule)},
          {"classes", json_text(model.class_names)},
          {"mean", per_channel(model.normalisation.mean)},
          {"deviation", per_channel(model.normalisation.deviation)}};
}

void write_model(const std::filesystem::path& path, const Model& model) {
  write_tensor_file(path, {metadata_of(model), model.tensors});
}

Model read_model(const std::filesystem::path& path) {
  Model model;
  interpret_tensor_file(path, [&](TensorFile file) { model = model_of(std::move(file)); });
  return model;
}

std::string model_kind(const std::filesystem::path& path) { return read_metadata(path)["kind"]; }

}  // namespace brood
