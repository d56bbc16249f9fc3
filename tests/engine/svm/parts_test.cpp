// The parts of the SVM solver that need no device.

#include <gtest/gtest.h>

#include <cmath>

#include "apps/svm_bench/libsvm.h"
#include "apps/svm_bench/sets.h"
#include "engine/svm/backend.h"
#include "kernels/errors.h"
#include "kernels/svm/cpu/core_solver.h"
#include "kernels/svm/formula.h"

namespace brood::svm {
namespace {

using svm_bench::generate_set;

TEST(SvmFormula, DecayIsTheExponential) {
  for (int step = 0; step < 50'000; ++step) {
    const double x = -0.0017 * step;
    const auto single = static_cast<float>(x);
    ASSERT_NEAR(decay(single) / std::exp(double{single}), 1, 2e-7) << x;
    ASSERT_NEAR(decay(8 * x) / std::exp(8 * x), 1, 1e-15) << x;
  }
  EXPECT_EQ(decay(0.0F), 1);
  for (const float x : {-100.0F, -1e30F, -INFINITY}) EXPECT_EQ(decay(x), 0);
  EXPECT_EQ(decay(-1e300), 0);
}

TEST(SvmModel, PredictsAsLibsvmFromLibsvmsModel) {
  const TrainingSet set = generate_set(777, 7, 5);
  for (const Setting& setting : std::vector<Setting>{
           {2, {0.3}}, {2, {1, 0, 3, 1, 0.2}}, {2, {0.3, 0.4, 4, 0, 0.1}, {1, 1, 0, 1, 0, 1, 1}}}) {
    const svm_bench::Libsvm theirs(svm_bench::rows_where(set, [](int row) { return row < 500; }), setting);
    EXPECT_EQ(predict(theirs.model(), set.features), theirs.predict(set.features));
    EXPECT_EQ(decision_values(theirs.model(), set.features, 1),
              decision_values(theirs.model(), set.features, 3));
  }
}

TEST(SvmModel, DecisionValuesFollowTheFormula) {
  const Model model{{1, {0.3, 0.4, 5, 1, 0.5}}, {2, {1, 2, -1, 0.5}}, {1, 1}, {0.7, -0.7}, {0.25}};
  const Features rows{2, {0.5, -2}};
  const auto kernel = [&](int vector) {
    return svm_bench::plain_kernel(model.setting, model.vectors.row(vector), rows.row(0));
  };
  EXPECT_NEAR(decision_values(model, rows).at(0), 0.7 * (kernel(0) - kernel(1)) - 0.25, 1e-14);
  EXPECT_TRUE(predict(model, {2}).empty());

  EXPECT_THROW(predict(model, {1, {0}}), BadInput);
  EXPECT_THROW(predict(model, {2, {0, NAN}}), BadInput);
  Model damaged = model;
  damaged.counts = {3, -1};
  EXPECT_THROW(predict(damaged, rows), BadInput);
}

class SvmSeed : public testing::Test {
 protected:
  struct Solved {
    std::vector<double> memory;
    Progress progress;
  };

  SvmSeed() {
    for (int row = 0; row < rows; ++row) batch_.folds.push_back(row % batch_.fold_count);
    seed_ = solve(batch_.seed_part(), false);
  }

  Solved solve(int part, bool warm, std::int64_t cap = 1'000'000) {
    Solved solved{std::vector<double>(Variables::doubles(rows))};
    Problem problem = batch_.problem(0, part);
    problem.iteration_cap = cap;
    problem.variables = Variables::at(solved.memory.data(), rows);
    if (warm) offer_seed(problem, Variables::at(seed_.memory.data(), rows), seed_.progress);
    const std::vector<int> columns{0, 1, 2};
    KernelMatrix matrix(batch_.settings[0].kernel, {set_.features, columns}, problem.rows, {});
    solved.progress = CoreSolver(rows).solve(problem, matrix, false);
    return solved;
  }

  static constexpr int rows = 600;
  SortedSet set_{generate_set(rows, 3, 2)};
  Batch batch_{.set = set_, .settings = {{0.3, {1}}}, .fold_count = 10};
  Solved seed_;
};

TEST_F(SvmSeed, SavesIterations) {
  const Solved warm = solve(0, true);
  EXPECT_EQ(warm.progress.stage, Stage::converged);
  EXPECT_LT(warm.progress.iterations, solve(0, false).progress.iterations * 3 / 4);
}

TEST_F(SvmSeed, LeavesNoTraceInACappedSolve) {
  const Solved warm = solve(0, true, 10);
  EXPECT_EQ(warm.progress.stage, Stage::capped);
  EXPECT_EQ(warm.progress.abandoned_iterations, 10);
  EXPECT_EQ(warm.memory, solve(0, false, 10).memory);
}

}  // namespace
}  // namespace brood::svm
