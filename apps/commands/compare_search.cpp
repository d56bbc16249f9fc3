#include "apps/comparison.h"
#include "apps/input/options.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  compare(network_comparison, given_search_settings(arguments), arguments);
}

}  // namespace

Command compare_search_command() {
  std::vector<Option> options = comparison_options(searchable_data_option());
  options.push_back(lanes_option());
  return {"compare search",
          "Repeat a search for networks with some settings varied, and test the differences",
          "brood compare search replay/fashion-mnist.replay --vary algorithm=samunet,ga,random --out "
          "runs/algorithms",
          with_settings(options, {Topic::general, Topic::space, Topic::evolution, Topic::training,
                                  Topic::evaluation, Topic::final_training}),
          run};
}

}  // namespace brood
