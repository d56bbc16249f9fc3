#include <algorithm>

#include "apps/input/options.h"
#include "apps/output/output.h"
#include "ga/network/plan.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  const SettingValues values = with_preset(given_search_settings(arguments), "fast");
  const Problem problem{.image = arguments.parse("--input", parse_image_shape),
                        .classes = given_classes(arguments),
                        .gpu = values.at("preset") != "quick"};
  Table table{{"genome"}};
  std::string lines;
  for (const std::string& genome : first_population(parse_settings(plan_search(values, problem)), problem)) {
    table.rows.push_back({genome});
    lines += genome + "\n";
  }
  if (arguments.has("--json")) {
    print({{"genomes", table}}, arguments);
  } else {
    print_text(lines);
  }
}

}  // namespace

Command draw_command() {
  std::vector<Option> options =
      with_settings({input_option(), classes_option()}, {Topic::general, Topic::space});
  std::ranges::find(options, "--preset", &Option::name)->help = "quick, fast or paper [fast]";
  return {"draw", "Print the initial population of a search",
          "brood draw --preset fast --population 20 --seed 1 > genomes.txt", options, run};
}

}  // namespace brood
