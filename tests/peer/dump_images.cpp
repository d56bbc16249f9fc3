// Writes what brood reads to standard output, for test_images.py: a line of JSON, then the raw pixels.
//   brood_dump_images DATA               a data set: the training images, then the test images
//   brood_dump_images PATH C H W         image files, as for prediction
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

#include "engine/data/data_set.h"
#include "kernels/errors.h"

namespace brood {
namespace {

void dump(const std::vector<std::uint8_t>& pixels) { std::fwrite(pixels.data(), 1, pixels.size(), stdout); }

void dump_data_set(const char* path) {
  const DataSet data = load_data_set(path);
  const ImageSet test = data.test ? *data.test : ImageSet();
  fmt::print("{{\"audit\": {}, \"training\": {}, \"test\": {}}}\n", to_json(data.audit),
             data.training->labels, test.labels);
  dump(data.training->pixels);
  dump(test.pixels);
}

void dump_files(const std::filesystem::path& path, ImageShape shape) {
  const std::vector<std::filesystem::path> files = list_image_files({&path, 1});
  const DecodedImages decoded = decode_image_files(files, shape);
  const std::vector<std::string> names(files.begin(), files.end());
  fmt::print("{{\"files\": {}, \"failures\": {}}}\n", names, decoded.failures);
  dump(decoded.pixels);
}

}  // namespace
}  // namespace brood

int main(int count, char** arguments) {
  try {
    if (count == 5) {
      brood::dump_files(arguments[1],
                        {std::stoi(arguments[2]), std::stoi(arguments[3]), std::stoi(arguments[4])});
    } else if (count == 2) {
      brood::dump_data_set(arguments[1]);
    }
  } catch (const brood::BadInput& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
