#include "apps/prediction.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/device_choice.h"

namespace brood {

Option model_option() { return {"DIR", "", "a finished run's folder, or its model.safetensors", true}; }

std::filesystem::path given_model_path(const Arguments& arguments) {
  std::filesystem::path path = arguments.text("DIR");
  if (path.extension() == ".onnx") {
    throw BadInput(
        fmt::format("{} is for other runtimes; name the model.safetensors beside it", path.string()));
  }
  if (!std::filesystem::is_directory(path)) return path;
  if (!std::filesystem::exists(path / "model.safetensors")) {
    throw BadInput(
        fmt::format("{0} holds no model.safetensors. Only `search`, `train` and `svm` make one; if such a "
                    "run is unfinished, run `brood resume {0}`",
                    path.string()));
  }
  return path / "model.safetensors";
}

OpenModel open_model(const Arguments& arguments, int batch) {
  const std::filesystem::path path = given_model_path(arguments);
  const Model model = read_model(path);
  std::unique_ptr<Device> device = open_device(arguments.text("--device"));
  auto classifier =
      at_place(path.string(), [&] { return make_classifier(model, *device, std::min(batch, usual_batch)); });
  return {model.image, model.class_names, std::move(device), std::move(classifier)};
}

}  // namespace brood
