#include <gtest/gtest.h>

#include <array>

#include "engine/hash.h"
#include "kernels/random.h"
#include "tests/fuzz/target.h"

namespace brood::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr std::array extremes{"0"sv,
                              "-1"sv,
                              "65536"sv,
                              "2147483647"sv,
                              "99999999999999999999"sv,
                              "1e308"sv,
                              "nan"sv,
                              "\xff\xff\xff\x7f"sv,
                              "\0\0\0\0"sv,
                              "\""sv,
                              "\n"sv,
                              ","sv};

std::string mutated(std::string bytes, std::uint64_t key) {
  std::uint64_t draws = 0;
  const auto below = [&](std::size_t bound) -> std::size_t {
    return random_below(random_bits(key, draws++), static_cast<int>(bound));
  };
  for (std::size_t edits = 1 + below(2); edits > 0 && !bytes.empty(); --edits) {
    const std::size_t place = below(bytes.size());
    const std::size_t length = 1 + below(8);
    const std::string_view extreme = extremes[below(extremes.size())];
    const std::size_t kind = below(10);
    if (kind < 3) bytes[place] = static_cast<char>(bytes[place] ^ 1 << below(8));
    if (kind == 3 || kind == 4) bytes.replace(place, extreme.size(), extreme);
    if (kind == 5 || kind == 6) bytes.insert(place, extreme);
    if (kind == 7) bytes.insert(place, bytes.substr(below(bytes.size()), length));
    if (kind == 8) bytes.erase(place, length);
    if (kind == 9) bytes.resize(place);
  }
  return bytes;
}

class Parser : public testing::TestWithParam<Target> {};

TEST_P(Parser, ReadsItsSamples) {
  for (const std::string& sample : GetParam().samples) EXPECT_NO_THROW(GetParam().read(sample)) << sample;
}

TEST_P(Parser, ReadsOrRefusesEachMutation) {
  constexpr int mutations = 400;
  const Target& target = GetParam();
  int accepted = 0;
  for (int index = 0; index < mutations; ++index) {
    const std::string bytes =
        mutated(target.samples[index % target.samples.size()], hash_text(target.name, index));
    ASSERT_NO_THROW(accepted += accepts(target, bytes) ? 1 : 0) << testing::PrintToString(bytes);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, mutations);
}

INSTANTIATE_TEST_SUITE_P(Every, Parser, testing::ValuesIn(all_targets()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace brood::fuzz
