// Data and settings for runs that take a fraction of a second.
#pragma once

#include <cstdlib>
#include <map>
#include <string>

#include "kernels/random.h"
#include "tests/support/files.h"

namespace brood {

/// The device that whole runs are tested on: BROOD_TEST_DEVICE, or else auto.
inline std::string tested_device() {
  const char* name = std::getenv("BROOD_TEST_DEVICE");
  return name != nullptr ? name : "auto";
}

/// Writes IDX files of noisy 8x8 images, whose class of three is their brightness. `part` is train or t10k.
/// `label_shift` changes the labels and nothing else.
inline void write_tiny_images(const TemporaryFolder& folder, const std::string& part, int count,
                              int label_shift = 0) {
  constexpr int side = 8;
  const auto word = [](int value) {
    return std::string{0, 0, static_cast<char>(value >> 8), static_cast<char>(value)};
  };
  std::string images = word(0x803) + word(count) + word(side) + word(side);
  std::string labels = word(0x801) + word(count);
  for (int image = 0; image < count; ++image) {
    labels += static_cast<char>((image + label_shift) % 3);
    for (int pixel = 0; pixel < side * side; ++pixel) {
      images += static_cast<char>(image % 3 * 30 + random_below(random_bits(count, images.size()), 190));
    }
  }
  folder.write(part + "-images-idx3-ubyte", images);
  folder.write(part + "-labels-idx1-ubyte", labels);
}

inline std::map<std::string, std::string> tiny_search_settings() {
  return {{"preset", "quick"}, {"population", "4"},        {"generations", "3"},
          {"length", "1..4"},  {"initial-length", "2..3"}, {"units", "B8/16x1,R8x1,D4x1..2,Pmax,Pavg"},
          {"pools", "0..2"},   {"max-flops", "0"},         {"validation-share", "0.25"},
          {"epochs", "2"},     {"final-epochs", "6"},      {"batch", "16"},
          {"rate", "0.05"},    {"padding", "1"},           {"flip", "true"},
          {"finalists", "0"},  {"test-share", "0"}};
}

}  // namespace brood
