#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/program/program.h"
#include "engine/table/encoding.h"
#include "engine/table/labels.h"
#include "ga/replay/table.h"
#include "ga/settings/values.h"
#include "ga/svm/settings.h"
#include "tests/fuzz/target.h"

namespace brood::fuzz {
namespace {

void read_genome(std::string_view text) {
  const Architecture architecture = parse_architecture(text);
  demand(parse_architecture(to_string(architecture)) == architecture, "a genome reads back as it is printed");
  int layers = 0;
  for (const Unit& unit : architecture.units) layers += unit.count;
  constexpr int most_layers = 50;  // more would only be slower
  if (layers > most_layers) return;
  const Program program = compile(architecture, {.image = {3, 32, 32}, .classes = 10});
  demand(program.flops() > 0 && program.arena_bytes >= program.zeroed_bytes,
         "the program's sizes are possible");
}

void read_rows(std::string_view text) {
  const DataTable table = parse_table(text, "table");
  const int label = choose_label(table, "");
  Classes classes = find_classes(table, label);
  demand(std::ssize(labels_of(table, label, classes)) == table.rows(), "each row has a label or none");
  const Encoding encoding = fit_encoding(table, label, all_rows(table), {});
  const svm::Features features = encode(encoding, table, all_rows(table));
  demand(features.rows() == table.rows() && features.columns == encoding.features(),
         "each row has its features");
  demand(std::ranges::all_of(features.values, [](float value) { return std::isfinite(value); }),
         "features are finite");
  const DataTable again = parse_table(text, "table", options_for(encoding));
  demand(encode(encoding, again, all_rows(again)) == features, "prediction reads the table as training did");
}

/// A setting on each line, as NAME=VALUE.
SettingValues values_of(std::string_view text, const SettingList& list) {
  SettingValues values;
  for (const std::string_view line : split_text(text, "\n")) {
    const std::vector<std::string_view> sides = split_text(line, "=");
    if (sides.size() < 2) continue;
    list.check(sides[0], sides[1]);
    values.emplace(sides[0], sides[1]);
  }
  return values;
}

void read_search_settings(std::string_view text) {
  parse_settings(with_preset(values_of(text, search_settings()), "quick"));
}

void read_svm_settings(std::string_view text) {
  svm_settings().parse(resolve_svm_settings(values_of(text, svm_settings())));
}

/// Each preset, written out.
std::vector<std::string> settings_samples(const SettingList& list) {
  std::vector<std::string> samples(list.preset_names().size());
  for (std::size_t preset = 0; preset < samples.size(); ++preset) {
    for (const Setting& setting : list.settings())
      samples[preset] += fmt::format("{}={}\n", setting.name, setting.value_in(preset));
  }
  return samples;
}

void read_replay(std::string_view text) {
  const std::string printed = to_text(read_replay_table(file_of(text)));
  try {
    demand(to_text(read_replay_table(file_of(printed))) == printed, "a table reads back as it is printed");
  } catch (const BadInput& error) {
    demand(false, error.what());
  }
}

constexpr const char* replay_sample = R"(brood replay table 1
note: a sample
image: 1x8x8
classes: 3
genomes: 2
space.head: average
space.initial-length: 1..2
space.length: 1..2
space.max-flops: 600k
space.max-parameters: 0
space.pools: 0..1
space.stems: 1
space.units: C8/16x1..2,Pmax
training.epochs: 1

genome,status,accuracy,parameters,flops
C8x1,ok,0.5,100,2000
C8x1-Pmax,diverged,,100,2000
)";

constexpr const char* arff_sample = R"(% a comment
@relation 'a sample'
@attribute 'the size' numeric
@attribute hue {red, "dark blue"}
@attribute note string
@attribute day date "yyyy-MM-dd"
@attribute class {a,b}
@data
1.5,red,'it\'s',2001-02-03,a
?,"dark blue",x,2001-02-03,b
{0 3, 1 red, 2 x, 3 2001-02-04, 4 b}
4e1,?,x,2001-02-04,a
)";

}  // namespace

std::vector<Target> text_targets() {
  return {{"genome", read_genome, {"R64x3-Pmax-D12x6c128-Pavg-B128x2-F", "S2-d4x2 - C8x1"}},
          {"csv",
           read_rows,
           {"id,size,hue,class\n1,1.5,red,a\n2,NA,\"dark, blue\",b\n3,-2e3,red,a\n4,7,,b\n",
            "\xEF\xBB\xBFsep=;\r\nweight;share;label\r\n1.234,5 kg;10%;yes\r\n2,5 kg;20%;no\r\n\r\n3 "
            "kg;5%;yes\r\n4 kg;1%;no",
            "A title\n\n1\t2\t0\n3\t?\t1\n5\t6\t0\n7\t9\t1\n"}},
          {"arff", read_rows, {arff_sample}},
          {"libsvm", read_rows, {"+1 1:0.5 3:-1 # a comment\n-1 qid:2 2:1e-3\n1 1:2 2:3\n-1 3:4\n"}},
          {"search_settings", read_search_settings, settings_samples(search_settings())},
          {"svm_settings", read_svm_settings, settings_samples(svm_settings())},
          {"replay", read_replay, {replay_sample}}};
}

}  // namespace brood::fuzz
