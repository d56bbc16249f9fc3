// brood_fuzz --TARGET CORPUS [libFuzzer's options]. With no arguments it lists the targets.
#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/target.h"

namespace {
brood::fuzz::Target chosen;
}

// libFuzzer passes over options that start with two hyphens.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
  const std::vector<std::string> arguments(*words + 1, *words + *count);
  for (const brood::fuzz::Target& target : brood::fuzz::all_targets()) {
    if (arguments.empty()) fmt::print("{}\n", target.name);
    if (arguments.size() >= 2 && arguments[0] == "--" + target.name) chosen = target;
  }
  if (arguments.empty()) std::exit(0);
  if (chosen.read == nullptr) {
    fmt::print(stderr, "usage: brood_fuzz --TARGET CORPUS_FOLDER_OR_FILE [libFuzzer's options]\n");
    std::exit(2);
  }
  if (std::filesystem::is_regular_file(arguments[1])) return 0;
  std::filesystem::create_directories(arguments[1]);
  for (std::size_t index = 0; index < chosen.samples.size(); ++index)
    std::ofstream(fmt::format("{}/sample-{}", arguments[1], index), std::ios::binary)
        << chosen.samples[index];
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  brood::fuzz::accepts(chosen, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
