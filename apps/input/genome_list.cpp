#include "apps/input/genome_list.h"

#include <fmt/format.h>

#include "apps/input/text_file.h"
#include "ga/settings/values.h"

namespace brood {

std::vector<std::string> read_genome_list(const std::string& path, std::optional<ImageShape> image) {
  const std::string text = read_text_file(path);
  std::vector<std::string> genomes;
  int number = 0;
  for (std::string_view line : split_text(text, "\n")) {
    ++number;
    line = trimmed(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    at_place(fmt::format("{} line {}", path, number), [&] {
      const Architecture architecture = parse_architecture(line);
      if (image) validate(architecture, *image);
      genomes.push_back(to_string(architecture));
    });
  }
  if (genomes.empty())
    throw BadInput(fmt::format("{} lists no genome; write one on each line, such as B16x1-Pmax-B32x1", path));
  return genomes;
}

}  // namespace brood
