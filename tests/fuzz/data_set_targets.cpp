#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/data/data_set.h"
#include "tests/fuzz/target.h"

namespace brood::fuzz {
namespace {

using namespace std::string_literals;

void check(const ImageSet& images, int classes) {
  demand(images.shape.values() > 0 && images.shape.channels <= max_image_channels, "the shape is possible");
  demand(std::ssize(images.pixels) == images.count() * images.shape.values(), "each label has an image");
  demand(std::ranges::all_of(images.labels, [&](int label) { return label >= 0 && label < classes; }),
         "each label is a class");
}

template <const auto& Names>
void read_set(std::string_view bytes) {
  const DataSet data = load_data_set(folder_of(bytes, Names), {.test_share = 0.3});
  demand(data.classes() >= 2, "there are two classes");
  demand(std::ssize(data.originals) == data.training->count(), "each image has an original");
  check(*data.training, data.classes());
  if (!data.test) return;
  check(*data.test, data.classes());
  demand(data.test->shape == data.training->shape, "the test images have the training images' shape");
}

constexpr std::array idx_names{"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte",
                               "t10k-labels-idx1-ubyte"};

std::vector<std::string> idx_samples() {
  const std::string images = big_endian(0x803) + big_endian(6) + big_endian(2) + big_endian(3);
  const std::string labels = next_file + big_endian(0x801) + big_endian(6) + "\0\1\0\1\3\3"s;
  return {images + noise(36) + labels,
          images + noise(36) + labels + next_file + images + noise(36, 1) + labels};
}

constexpr std::array cifar10_names{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
                                   "data_batch_4.bin", "data_batch_5.bin", "batches.meta.txt"};
constexpr std::array cifar100_names{"train.bin", "test.bin", "fine_label_names.txt"};

std::string cifar_record(const std::string& labels) { return labels + std::string(3072, labels.back()); }

std::string cifar10_sample() {
  std::string sample;
  for (char label = 0; label < 5; ++label) sample += cifar_record({label}) + next_file;
  return sample + "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n";
}

std::string cifar100_sample() {
  return cifar_record("\1\7") + cifar_record("\2c") + next_file + cifar_record("\1\7");
}

constexpr std::array npy_names{"x_train.npy", "y_train.npy", "x_test.npy", "y_test.npy", "classes.npy"};

/// The header is padded, so that a mutation can lengthen its text.
std::string npy(std::string_view type, std::string_view shape, const std::string& values,
                bool fortran = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                         fortran ? "True" : "False", shape);
  return "\x93NUMPY\1\0\x56\0"s + fmt::format("{:85}\n", header) + values;
}

std::vector<std::string> npy_samples() {
  const std::string labels = next_file + npy("|u1", "4,", "\0\1\0\1"s);
  const std::string pair = npy("|u1", "4, 5, 2, 3", noise(120)) + labels;
  std::string halves;
  for (const char low : noise(24)) halves += {'\x38', low};
  return {
      pair, pair + next_file + pair + next_file + npy("|S3", "2,", "catdog"),
      npy(">f2", "4, 2, 3", halves, true) + next_file + npy("<U1", "4,", "a\0\0\0\xe9\0\0\0a\0\0\0b\0\0\0"s),
      npy("|u1", "2, 3, 2, 5", noise(60)) + next_file +
          npy("<f4", "2, 2", "\0\0\x80\x3f\0\0\0\0\0\0\0\0\0\0\x80\x3f"s)};
}

}  // namespace

std::vector<Target> data_set_targets() {
  return {{"idx", read_set<idx_names>, idx_samples()},
          {"cifar10", read_set<cifar10_names>, {cifar10_sample()}},
          {"cifar100", read_set<cifar100_names>, {cifar100_sample()}},
          {"npy", read_set<npy_names>, npy_samples()}};
}

}  // namespace brood::fuzz
