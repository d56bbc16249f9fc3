// The SVM solver's tests for every back end, with LIBSVM as the oracle.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/svm_bench/libsvm.h"
#include "apps/svm_bench/sets.h"
#include "engine/svm/solver.h"
#include "tests/conformance/test_device.h"

namespace brood::svm {
namespace {

using svm_bench::generate_set;

std::vector<int> folds_in_turn(const TrainingSet& set, int count) {
  std::vector<int> folds(set.labels.size());
  for (int row = 0; row < std::ssize(folds); ++row) folds[row] = row % count;
  return folds;
}

double agreement(const std::vector<int>& one, const std::vector<int>& other) {
  EXPECT_EQ(one.size(), other.size());
  return std::inner_product(one.begin(), one.end(), other.begin(), 0.0, std::plus<>(), std::equal_to<>()) /
         static_cast<double>(one.size());
}

class SvmSolver : public testing::Test {
 protected:
  void SetUp() override {
    device_ = conformance::open_test_device();
    if (!device_) GTEST_SKIP() << "there is no such device";
  }

  bool emulated() const { return device_->info().kind != "cpu" && !conformance::test_plan().large_cases; }

  std::vector<Validation> cross_validate(const TrainingSet& set, const std::vector<Setting>& settings,
                                         const std::vector<int>& folds, Options options = {}) {
    std::vector<Validation> validations(settings.size());
    const Observer observer{.validated = [&](int index, Validation validation) {
      EXPECT_TRUE(validations.at(index).predictions.empty()) << "delivered twice";
      validations.at(index) = std::move(validation);
    }};
    EXPECT_TRUE(Solver(*device_, set, options).cross_validate(settings, folds, observer));
    return validations;
  }

  Training train(const TrainingSet& set, const Setting& setting, Options options = {}) {
    return Solver(*device_, set, options).train(setting).value();
  }

  /// Trains on the first `rows`, and predicts all.
  Training expect_as_libsvm(const TrainingSet& all, int rows, const Setting& setting) {
    const Kernel& kernel = setting.kernel;
    SCOPED_TRACE(testing::Message() << "C " << setting.cost << " gamma " << kernel.gamma << " p "
                                    << kernel.mix << " d " << kernel.degree << " r " << kernel.offset);
    const TrainingSet set = svm_bench::rows_where(all, [&](int row) { return row < rows; });
    Training ours = train(set, setting, {.iteration_cap = 10'000'000});
    const svm_bench::Libsvm theirs(set, setting);
    EXPECT_EQ(ours.effort.status, Status::ok);
    const std::vector<double> expected = svm_bench::dual_objectives(theirs.model());
    const std::vector<double> reached = svm_bench::dual_objectives(ours.model);
    for (std::size_t pair = 0; pair < expected.size(); ++pair) {
      EXPECT_NEAR(reached.at(pair) / expected[pair], 1, 1e-3);
      // The solver's own figure comes from kernel values in float, whose rounding grows with C.
      EXPECT_NEAR(ours.objectives.at(pair) / expected[pair], 1, std::max(1e-3, 1e-7 * setting.cost));
    }
    EXPECT_GE(agreement(predict(ours.model, all.features), theirs.predict(all.features)), 0.995);
    return ours;
  }

  void expect_folds_as_libsvm(const TrainingSet& set, const std::vector<Setting>& settings,
                              const std::vector<int>& folds) {
    const std::vector<Validation> ours = cross_validate(set, settings, folds);
    const std::vector<Validation> theirs = svm_bench::libsvm_cross_validate(set, settings, folds, 0);
    for (std::size_t index = 0; index < settings.size(); ++index) {
      EXPECT_EQ(ours[index].effort.status, Status::ok);
      EXPECT_GT(ours[index].effort.iterations, 0);
      EXPECT_GT(ours[index].effort.seconds, 0);
      EXPECT_GE(agreement(ours[index].predictions, theirs[index].predictions), 0.995) << "setting " << index;
    }
  }

  std::unique_ptr<Device> device_;
};

TEST_F(SvmSolver, MatchesLibsvmAtTheCornersOfTheRanges) {
  const TrainingSet set = generate_set(1000, 12, 2);
  const int rows = emulated() ? 61 : 161;
  for (const double cost : {1e-4, 1e3}) {
    for (const double gamma : {0.01, 1e3}) expect_as_libsvm(set, rows, {cost, {gamma}});
    for (const int degree : {2, 5}) {
      for (const double offset : {0, 1}) expect_as_libsvm(set, rows, {cost, {1, 0, degree, offset, 1}});
      for (const double gamma : {0.01, 1e3})
        expect_as_libsvm(set, rows, {cost, {gamma, 0.5, degree, 1, 0.1}});
    }
  }
}

TEST_F(SvmSolver, ConvergesWithinTheDefaultCapAtAHugeCAndANearlyFlatKernel) {
  const TrainingSet set = generate_set(emulated() ? 60 : 400, 8, 2);
  const Setting setting{1e5, {1e-3}};
  expect_as_libsvm(set, set.features.rows(), setting);
  EXPECT_EQ(train(set, setting).effort.status, Status::ok);
}

TEST_F(SvmSolver, SolvesAHardProblemWithinItsConstraints) {
  const Setting setting{1000, {0.1}};
  const Training training = expect_as_libsvm(generate_set(1000, 4, 2), 300, setting);
  EXPECT_GT(training.effort.iterations, 2000) << "too easy to need leaps";
  const std::vector<double>& coefficients = training.model.coefficients;
  EXPECT_NEAR(std::accumulate(coefficients.begin(), coefficients.end(), 0.0), 0, 1e-6);
  for (int vector = 0; vector < std::ssize(coefficients); ++vector) {
    const double multiplier =
        vector < training.model.counts[0] ? coefficients[vector] : -coefficients[vector];
    EXPECT_GT(multiplier, 0);
    EXPECT_LE(multiplier, setting.cost);
  }
}

TEST_F(SvmSolver, HonoursClassWeightsAndMasks) {
  TrainingSet set = generate_set(1000, 5, 4);
  set.class_weights = {0.3, 1, 4, 2};
  const Model model = expect_as_libsvm(set, 200, {3, {0.4}, {1, 0, 1, 1, 0}}).model;
  for (int vector = 0; vector < model.vectors.rows(); ++vector) EXPECT_EQ(model.vectors.row(vector)[1], 0);
}

TEST_F(SvmSolver, PredictsTheLargestClassWhenTheMaskLeavesNothing) {
  const TrainingSet set = generate_set(120, 2, 3);
  EXPECT_EQ(cross_validate(set, {{1, {}, {0, 0}}}, folds_in_turn(set, 4)).front().predictions,
            std::vector<int>(120));
}

TEST_F(SvmSolver, KeepsDistancesBetweenRowsFarFromTheOrigin) {
  TrainingSet set = generate_set(600, 3, 2);
  for (float& value : set.features.values) value += 5000;
  expect_as_libsvm(set, 150, {10, {1}});
}

TEST_F(SvmSolver, TakesEqualRowsOfBothClasses) {
  TrainingSet set = generate_set(600, 2, 2);
  for (float& value : set.features.values) value = std::round(value);
  set.class_weights = {1, 1.37};  // or equal rows would tie
  expect_as_libsvm(set, 200, {10, {1}});
}

TEST_F(SvmSolver, CrossValidatesAsLibsvmDoes) {
  for (const int classes : {2, 3, 5}) {
    SCOPED_TRACE(classes);
    TrainingSet set = generate_set(emulated() ? 210 : 900, 4, classes, classes);
    set.class_weights.assign(classes, 1);
    set.class_weights.back() = 1.5;
    expect_folds_as_libsvm(set, {{0.1, {0.3}}, {10, {0.3}}, {2, {3}}, {1, {0.5, 0.6, 3, 1, 0.25}}},
                           folds_in_turn(set, 3));
  }
}

TEST_F(SvmSolver, CrossValidatesPairsLargerThanAWorkingSet) {
  const TrainingSet set = generate_set(3700, 6, 4);
  ASSERT_GT(std::ranges::count_if(set.labels, [](int label) { return label < 2; }), 2048);
  std::vector<int> folds = folds_in_turn(set, 10);
  std::ranges::replace_if(
      folds, [](int fold) { return fold > 0; }, -1);
  expect_folds_as_libsvm(set, {{1, {0.1}}}, folds);
}

TEST_F(SvmSolver, FillsTheLargestWorkingSet) {
  if (emulated()) GTEST_SKIP() << "too slow for the emulator";
  const TrainingSet set = generate_set(4500, 6, 2);
  const Training training = expect_as_libsvm(set, 4000, {100, {1}});
  EXPECT_GT(training.effort.iterations, 12'000);
}

TEST_F(SvmSolver, NeverPredictsAClassThatTrainingLacks) {
  TrainingSet set = generate_set(120, 3, 3);
  set.classes = 6;
  for (int& label : set.labels) label += 2;
  set.labels[0] = set.labels[3] = 1;  // both in fold 0
  expect_folds_as_libsvm(set, {{5, {0.5}}}, folds_in_turn(set, 3));
  for (const int label : predict(train(set, {5, {0.5}}).model, set.features))
    EXPECT_TRUE(label > 0 && label < 5);
}

TEST_F(SvmSolver, GivesTheSameBitsWhateverTheBatchThreadsAndMemory) {
  // Inner products are stored for the wide set, where memory allows.
  for (const int columns : {5, 40}) {
    const TrainingSet set = generate_set(emulated() ? 240 : 600, columns, 4);
    const std::vector<int> folds = folds_in_turn(set, 2);
    const Setting setting{3, {1.0 / columns, 0.8, 2, 1, 1.0 / columns}};
    const Validation alone = cross_validate(set, {setting}, folds, {.threads = 1}).front();
    const Validation among =
        cross_validate(set, {{10, {0.01}}, setting, {0.1, {0.01}}}, folds, {.threads = 3})[1];
    EXPECT_EQ(among.predictions, alone.predictions);
    EXPECT_EQ(among.effort.iterations, alone.effort.iterations);

    std::int64_t least = 1 << 16;
    for (;; least += least / 32) {
      try {
        Solver(*device_, set, {.iteration_cap = 1, .memory_bytes = least})
            .cross_validate(std::vector{setting}, folds, {});
        break;
      } catch (const OutOfMemory&) {
        ASSERT_LT(least, 1 << 24);
      }
    }
    EXPECT_GT(least, 1 << 16);
    const Model ample = train(set, setting).model;
    for (const std::int64_t bytes : {least, least + 40'000}) {
      const Validation tight = cross_validate(set, {setting}, folds, {.memory_bytes = bytes}).front();
      EXPECT_EQ(tight.predictions, alone.predictions);
      EXPECT_EQ(tight.effort.iterations, alone.effort.iterations);
      EXPECT_EQ(train(set, setting, {.memory_bytes = bytes}).model.coefficients, ample.coefficients);
    }
  }
}

TEST_F(SvmSolver, GivesSparseRowsTheBitsOfDenseOnes) {
  TrainingSet dense = generate_set(emulated() ? 90 : 500, 30, 3);
  TrainingSet sparse = dense;
  Features& rows = sparse.features = {.columns = 30, .starts = {0}};
  for (std::size_t at = 0; at < dense.features.values.size(); ++at) {
    float& value = dense.features.values[at];
    if (std::abs(value) < 1 || at < 30) value = 0;
    if (value != 0) {
      rows.values.push_back(value);
      rows.indices.push_back(static_cast<int>(at % 30));
    }
    if (at % 30 == 29) rows.starts.push_back(rows.values.size());
  }
  std::vector<Setting> settings(2, {3, {0.03, 0.8, 2, 1, 0.03}});
  for (int column = 0; column < 30; ++column) settings[1].mask.push_back(column % 3 == 0 ? 0 : 1);

  const std::vector<int> folds = folds_in_turn(dense, 2);
  const std::vector<Validation> expected = cross_validate(dense, settings, folds);
  const std::vector<Validation> reached = cross_validate(sparse, settings, folds);
  for (int index = 0; index < 2; ++index) {
    EXPECT_EQ(reached[index].predictions, expected[index].predictions);
    EXPECT_EQ(reached[index].effort.iterations, expected[index].effort.iterations);
    const Model of_dense = train(dense, settings[index]).model;
    const Model of_sparse = train(sparse, settings[index]).model;
    EXPECT_TRUE(of_sparse.vectors.is_sparse());
    const std::vector<double> decisions = decision_values(of_dense, dense.features);
    EXPECT_EQ(decision_values(of_sparse, rows), decisions);
    EXPECT_EQ(decision_values(of_sparse, dense.features), decisions);
    EXPECT_EQ(decision_values(of_dense, rows), decisions);
  }
  rows.indices.back() = 30;
  EXPECT_THROW(Solver(*device_, sparse), BadInput);
}

TEST_F(SvmSolver, ReportsTheIterationCap) {
  const TrainingSet set = generate_set(150, 3, 2);
  const Training training = train(set, {1000, {0.1}}, {.iteration_cap = 200});
  EXPECT_EQ(training.effort.status, Status::not_converged);
  EXPECT_EQ(training.effort.iterations, 200);
  const auto validations =
      cross_validate(set, {{1000, {0.1}}, {0.01, {0.1}}}, folds_in_turn(set, 3), {.iteration_cap = 200});
  EXPECT_EQ(validations[0].effort.status, Status::not_converged);
  EXPECT_EQ(std::ranges::count(validations[0].predictions, -1), 0);
  EXPECT_EQ(validations[1].effort.status, Status::ok);
}

TEST_F(SvmSolver, ReportsAKernelThatOverflows) {
  TrainingSet set = generate_set(40, 3, 2);
  set.features.values[7] = 1e6;
  const Setting setting{1, {1, 0.5, 5}};
  const auto validations = cross_validate(set, {setting, {}}, folds_in_turn(set, 2));
  EXPECT_EQ(validations[0].effort.status, Status::overflow);
  EXPECT_EQ(validations[0].predictions, std::vector<int>(40));
  EXPECT_EQ(validations[1].effort.status, Status::ok);
  EXPECT_THROW(train(set, setting), BadInput);
}

TEST_F(SvmSolver, StopsInTheMiddleOfASolve) {
  const TrainingSet set = generate_set(100, 3, 2);
  const std::vector<int> folds = folds_in_turn(set, 2);
  // No solve reaches this tolerance or this cap.
  Solver solver(*device_, set, {.tolerance = 1e-300, .iteration_cap = std::int64_t{1} << 60});
  const std::vector<Setting> endless{{1000, {0.3}}};
  int polls = 0;
  const Observer stopping{.proceed = [&](double /*done*/) { return ++polls % 3 != 0; },
                          .validated = [](int, const Validation&) { ADD_FAILURE(); }};
  EXPECT_FALSE(solver.cross_validate(endless, folds, stopping));
  EXPECT_FALSE(solver.train(endless[0], stopping).has_value());
  const Observer throwing{
      .proceed = [&](double /*done*/) { return ++polls % 3 != 0 ? true : throw std::range_error(""); }};
  EXPECT_THROW(solver.train(endless[0], throwing), std::range_error);

  // With every weight at a bound, even that tolerance is met.
  TrainingSet two_rows{{1, {0, 1}}, {0, 1}};
  Solver small(*device_, two_rows, {.tolerance = 1e-300});
  EXPECT_FALSE(small.train({}, {.proceed = [](double /*done*/) { return false; }}).has_value());
  EXPECT_EQ(small.train({0.5}).value().model.coefficients, (std::vector{0.5, -0.5}));
}

TEST_F(SvmSolver, RefusesBadArguments) {
  const TrainingSet good = generate_set(20, 2, 2);
  const auto refuses_set = [&](auto spoil) {
    TrainingSet set = good;
    spoil(set);
    EXPECT_THROW(Solver(*device_, set), BadInput);
  };
  refuses_set([](TrainingSet& set) { set.features.values[3] = NAN; });
  refuses_set([](TrainingSet& set) { set.labels.pop_back(); });
  refuses_set([](TrainingSet& set) { set.labels[0] = 2; });
  refuses_set([](TrainingSet& set) { set.class_weights = {1, 0}; });
  for (const Setting& setting :
       std::vector<Setting>{{0}, {NAN}, {1, {-1}}, {1, {1, 2}}, {1, {1, 0, 8}}, {1, {}, {1}}})
    EXPECT_THROW(train(good, setting), BadInput);
  EXPECT_THROW(cross_validate(good, {{}}, {0, 1}), BadInput);
  EXPECT_THROW(cross_validate(good, {{}}, std::vector(20, -1)), BadInput);
  EXPECT_THROW(train(good, {}, {.tolerance = 0}), BadInput);
}

}  // namespace
}  // namespace brood::svm
