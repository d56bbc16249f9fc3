// What a run keeps of its final training, so that a report needs neither the data nor a device.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/trainer.h"

namespace brood {

/// A cell of the confusion matrix that is not zero.
struct Confusion {
  int label = 0;
  int predicted = 0;
  std::int64_t count = 0;
};

struct Mistake {
  int label = 0;
  int predicted = 0;
  std::vector<std::uint8_t> pixels;  ///< HWC, of the run's image shape
};

struct FinalResult {
  std::string genome;
  std::optional<double> test_accuracy;  ///< empty without a test set
  std::int64_t parameters = 0;
  std::int64_t flops = 0;
  std::vector<CurvePoint> curve;
  std::vector<Confusion> confusion;  ///< on the test set
  std::vector<Mistake> mistakes;
};

/// Ordered by label, then by prediction.
std::vector<Confusion> confusion_of(std::span<const std::int32_t> labels,
                                    std::span<const std::int32_t> predictions);

double accuracy_of(std::span<const Confusion> confusion);

/// The mean, over the classes that occur, of the share of each that was recognised.
double balanced_accuracy(std::span<const Confusion> confusion);

/// Of a training that is ok, on the one set that it scored.
double accuracy_of(const Outcome& outcome, std::span<const std::int32_t> labels, bool balanced);

/// A few wrongly classified images, spread over the commonest confusions.
std::vector<Mistake> sample_mistakes(const ImageSet& images, std::span<const std::int32_t> predictions);

}  // namespace brood
