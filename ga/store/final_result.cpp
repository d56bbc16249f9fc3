#include "ga/store/final_result.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace brood {

std::vector<Confusion> confusion_of(std::span<const std::int32_t> labels,
                                    std::span<const std::int32_t> predictions) {
  std::map<std::pair<int, int>, std::int64_t> counts;
  for (std::size_t index = 0; index < labels.size(); ++index) ++counts[{labels[index], predictions[index]}];
  std::vector<Confusion> cells;
  cells.reserve(counts.size());
  for (const auto& [place, count] : counts) cells.push_back({place.first, place.second, count});
  return cells;
}

double accuracy_of(std::span<const Confusion> confusion) {
  std::int64_t right = 0;
  std::int64_t all = 0;
  for (const Confusion& cell : confusion) {
    if (cell.label == cell.predicted) right += cell.count;
    all += cell.count;
  }
  return static_cast<double>(right) / static_cast<double>(all);
}

double balanced_accuracy(std::span<const Confusion> confusion) {
  std::map<int, double> sizes;
  for (const Confusion& cell : confusion) sizes[cell.label] += static_cast<double>(cell.count);
  double recalls = 0;
  for (const Confusion& cell : confusion) {
    if (cell.label == cell.predicted) recalls += static_cast<double>(cell.count) / sizes[cell.label];
  }
  return recalls / static_cast<double>(sizes.size());
}

double accuracy_of(const Outcome& outcome, std::span<const std::int32_t> labels, bool balanced) {
  return balanced ? balanced_accuracy(confusion_of(labels, outcome.predictions.front()))
                  : outcome.accuracies.front();
}

std::vector<Mistake> sample_mistakes(const ImageSet& images, std::span<const std::int32_t> predictions) {
  constexpr std::size_t most = 24;
  std::map<std::pair<int, int>, std::vector<int>> by_confusion;
  for (int image = 0; image < images.count(); ++image) {
    const int label = images.labels[image];
    if (predictions[image] != label) by_confusion[{label, predictions[image]}].push_back(image);
  }
  // Each confusion's first image, the commonest confusion first; then each one's second.
  std::vector<std::tuple<std::int64_t, std::int64_t, int>> order;
  for (const auto& [confusion, wrong] : by_confusion) {
    for (std::int64_t turn = 0; turn < std::ssize(wrong); ++turn)
      order.emplace_back(turn, -std::ssize(wrong), wrong[turn]);
  }
  std::ranges::sort(order);
  order.resize(std::min(order.size(), most));
  std::vector<Mistake> mistakes;
  for (const auto& [turn, rarity, image] : order) {
    const auto pixels = images.pixels.begin() + image * images.shape.values();
    mistakes.push_back({images.labels[image], predictions[image], {pixels, pixels + images.shape.values()}});
  }
  return mistakes;
}

}  // namespace brood
