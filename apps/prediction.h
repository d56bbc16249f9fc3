// What `predict` and `bench predict` share.
#pragma once

#include <filesystem>
#include <memory>

#include "apps/command.h"
#include "engine/inference/classifier.h"

namespace brood {

Option model_option();

/// The model file that DIR is or holds. Throws BadInput for a folder without one.
std::filesystem::path given_model_path(const Arguments& arguments);

/// An image model, ready on the device of --device.
struct OpenModel {
  ImageShape image;
  std::vector<std::string> class_names;
  std::unique_ptr<Device> device;
  std::unique_ptr<Classifier> classifier;
};

OpenModel open_model(const Arguments& arguments, int batch);

}  // namespace brood
