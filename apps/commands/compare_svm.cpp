#include "apps/comparison.h"
#include "apps/input/options.h"
#include "ga/svm/settings.h"

namespace brood {
namespace {

void run(const Arguments& arguments) {
  compare(svm_comparison, given_settings(arguments, svm_settings()), arguments);
}

}  // namespace

Command compare_svm_command() {
  std::vector<Option> options = comparison_options({"DATA", "", "a CSV, TSV, ARFF or LIBSVM file", true});
  options.push_back({"--lanes", "N", "threads on a CPU [all]"});
  return {
      "compare svm", "Repeat the tuning of an SVM with some settings varied, and test the differences",
      "brood compare svm sonar.csv --vary crossover=one-point,uniform --vary elitism=0,1 --out "
      "runs/operators",
      with_settings(
          options, {Topic::general, Topic::space, Topic::evolution, Topic::evaluation, Topic::final_training},
          svm_settings()),
      run};
}

}  // namespace brood
