#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <optional>

#include "engine/data/codecs/codecs.h"
#include "engine/data/data_set.h"
#include "kernels/errors.h"
#include "tests/fuzz/target.h"
#include "tests/support/image_folders.h"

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

std::string noise(int bytes, int seed = 0) {
  std::string text(bytes, '\0');
  for (int index = 0; index < bytes; ++index) text[index] = static_cast<char>(random_bits(seed, index));
  return text;
}

std::string big_endian(std::uint32_t word) {
  std::string bytes;
  for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(word >> shift);
  return bytes;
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

template <class Decode>
std::optional<Picture> decoded(Decode decode) try {
  std::optional<Picture> picture = decode();
  if (picture) demand(std::ssize(picture->pixels) == picture->shape.values(), "the pixels fill the shape");
  return picture;
} catch (const Undecodable&) {
  return std::nullopt;
}

void read_picture(std::string_view bytes) {
  if (!decoded([&] { return decode_picture(bytes, 8); })) throw BadInput("undecodable");
}

std::string png_chunk(const std::string& type, std::string_view contents) {
  const std::string checked = type + std::string(contents);
  return big_endian(contents.size()) + checked +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(checked.data()), checked.size()));
}

std::string deflated(std::string_view bytes) {
  uLongf size = compressBound(bytes.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(bytes.data()),
           bytes.size());
  return packed.substr(0, size);
}

constexpr std::size_t png_header_bytes = 13;
constexpr std::size_t png_palette_bytes = 12;

/// The bytes are a header, a palette and filtered rows. Checksums and compression would stop every mutation.
std::string png_of(std::string_view bytes) {
  if (bytes.size() < png_header_bytes + png_palette_bytes) throw BadInput("too short");
  const bool indexed = bytes[9] == 3;
  return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", bytes.substr(0, png_header_bytes)) +
         (indexed ? png_chunk("PLTE", bytes.substr(png_header_bytes, png_palette_bytes)) : "") +
         png_chunk("IDAT", deflated(bytes.substr(png_header_bytes + png_palette_bytes))) +
         png_chunk("IEND", "");
}

void read_png(std::string_view bytes) {
  const std::string file = png_of(bytes);
  const std::optional<Picture> ours = decoded([&] { return decode_plain_png(file); });
  if (!ours) throw BadInput("not a plain PNG");
  const std::optional<Picture> theirs = decoded([&] { return decode_with_vips(file, Codec::png); });
  const ImageShape shape{4, ours->shape.height, ours->shape.width};
  demand(theirs && fitted(*theirs, shape).pixels == fitted(*ours, shape).pixels, "libvips agrees");
}

/// Four pixels wide, with a row for each filter.
std::string png_sample(char bits, char type, int row_bytes) {
  std::string sample = big_endian(4) + big_endian(5) + bits + type + "\0\0\0"s + noise(png_palette_bytes);
  for (char filter = 0; filter < 5; ++filter) sample += filter + noise(row_bytes, filter);
  return sample;
}

}  // namespace

std::vector<Target> image_targets() {
  const std::vector pngs{png_sample(8, 2, 12), png_sample(2, 3, 1), png_sample(4, 0, 2), png_sample(8, 4, 8)};
  return {{"idx", read_set<idx_names>, idx_samples()},
          {"cifar10", read_set<cifar10_names>, {cifar10_sample()}},
          {"cifar100", read_set<cifar100_names>, {cifar100_sample()}},
          {"npy", read_set<npy_names>, npy_samples()},
          {"png", read_png, pngs},
          {"picture", read_picture, {bmp_image(0, 3, 3), png_of(pngs.front())}}};
}

}  // namespace brood::fuzz
