// Class folders for tests, as uncompressed BMP files, which need no encoder.
#pragma once

#include <string>

#include "kernels/random.h"
#include "tests/support/files.h"

namespace brood {

/// Noise that `seed` decides, around `brightness`.
inline std::string bmp_image(int seed, int height = 8, int width = 8, bool grey = false, int brightness = 0) {
  const int row_bytes = (3 * width + 3) / 4 * 4;
  std::string bytes = "BM";
  constexpr int one_plane_of_24_bits = 24 << 16 | 1;
  for (const int word :
       {54 + height * row_bytes, 0, 54, 40, width, height, one_plane_of_24_bits, 0, 0, 0, 0, 0, 0}) {
    for (const int shift : {0, 8, 16, 24}) bytes += static_cast<char>(word >> shift);
  }
  for (int row = 0; row < height; ++row) {
    for (int place = 0; place < row_bytes; ++place) {
      const int counter = row * row_bytes + (grey ? place / 3 : place);
      bytes += static_cast<char>(brightness + random_below(random_bits(seed, counter), 128));
    }
  }
  return bytes;
}

/// Also makes the folders on the way.
inline void write_nested(const TemporaryFolder& folder, const std::string& name,
                         const std::string& contents) {
  std::filesystem::create_directories((folder / name).parent_path());
  folder.write(name, contents);
}

}  // namespace brood
