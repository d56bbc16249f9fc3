// safetensors: the header's length in 8 bytes, the header as JSON, then the tensors' bytes with no gaps.
#include "engine/tensor_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "engine/files.h"
#include "engine/hash.h"
#include "engine/json.h"
#include "kernels/errors.h"

namespace brood {
namespace {

using Json = nlohmann::json;

constexpr std::string_view format_version = "1";
constexpr const char* metadata_key = "__metadata__";
constexpr std::size_t length_bytes = sizeof(std::uint64_t);
constexpr std::uint64_t longest_header = 100'000'000;  // the format's own limit

/// Does not depend on the order of the tensors, which another writer may change.
std::string checksum_of(const TensorFile& file) {
  std::uint64_t sum = hash_text(json_text(file.metadata));
  for (const NamedTensor& tensor : file.tensors) {
    sum += hash_bytes(std::as_bytes(std::span(tensor.values)), hash_text(tensor.name));
  }
  return fmt::format("{:016x}", sum);
}

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : stream_(path, std::ios::binary) {
    std::error_code error(errno, std::generic_category());
    const std::uint64_t size = stream_ ? std::filesystem::file_size(path, error) : 0;
    if (error) throw BadInput(fmt::format("it cannot be read: {}", error.message()));
    std::uint64_t header_bytes = 0;
    if (size >= length_bytes) read(&header_bytes, length_bytes);
    if (header_bytes == 0 || header_bytes > std::min(size - length_bytes, longest_header)) {
      throw BadInput("it is cut short, or is not a safetensors file");
    }
    std::string text(header_bytes, '\0');
    read(text.data(), header_bytes);
    header_ = parse_json(text);
    data_start_ = length_bytes + header_bytes;
    data_bytes_ = unread_bytes_ = size - data_start_;
  }

  Metadata metadata() const {
    if (!header_.contains(metadata_key) || !header_.at(metadata_key).contains("brood_format")) {
      throw BadInput("it was not written by brood: its metadata has no brood_format");
    }
    auto metadata = header_.at(metadata_key).get<Metadata>();
    if (metadata["brood_format"] != format_version) {
      throw BadInput(fmt::format("its format is version {}, and this brood reads version {}; upgrade brood",
                                 metadata["brood_format"], format_version));
    }
    for (const char* key : {"format", "brood_format", "checksum"}) metadata.erase(key);
    return metadata;
  }

  TensorFile contents() {
    TensorFile file{metadata()};
    for (const auto& item : header_.items()) {
      if (item.key() != metadata_key) file.tensors.push_back(tensor(item.key(), item.value()));
    }
    const Json& stored = header_.at(metadata_key);
    if (stored.contains("checksum") && stored.at("checksum") != checksum_of(file)) {
      throw BadInput(
          "it is damaged: its checksum does not match. Copy it again; or, if you changed it on purpose, "
          "remove the key `checksum` from its metadata");
    }
    return file;
  }

 private:
  void read(void* target, std::uint64_t bytes) {
    if (!stream_.read(static_cast<char*>(target), static_cast<std::streamsize>(bytes))) {
      throw BadInput("it cannot be read to its end");
    }
  }

  NamedTensor tensor(const std::string& name, const Json& entry) {
    if (entry.at("dtype") != "F32") throw BadInput(fmt::format("tensor {} is not float32", name));
    const auto [begin, end] = entry.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
    if (begin > end || end > data_bytes_) throw BadInput(fmt::format("it is cut short in tensor {}", name));
    if (end - begin > unread_bytes_) throw BadInput(fmt::format("tensor {} overlaps another", name));
    unread_bytes_ -= end - begin;
    NamedTensor tensor{name, entry.at("shape").get<std::vector<std::int64_t>>()};
    double bytes = sizeof(float);  // a double, since a damaged shape could overflow an integer
    for (const std::int64_t size : tensor.shape)
      bytes *= static_cast<double>(std::max<std::int64_t>(size, 0));
    if (bytes != static_cast<double>(end - begin)) {
      throw BadInput(fmt::format("the shape of tensor {} does not match its {} bytes", name, end - begin));
    }
    tensor.values.resize((end - begin) / sizeof(float));
    stream_.seekg(static_cast<std::streamoff>(data_start_ + begin));
    read(tensor.values.data(), end - begin);
    return tensor;
  }

  std::ifstream stream_;
  Json header_;
  std::uint64_t data_start_ = 0;
  std::uint64_t data_bytes_ = 0;
  std::uint64_t unread_bytes_ = 0;
};

template <class Part>
auto read_part(const std::filesystem::path& path, Part part) try {
  Reader reader(path);
  return (reader.*part)();
} catch (const BadInput& error) {
  throw BadInput(fmt::format("{}: {}", path.string(), error.what()));
} catch (const Json::exception& error) {
  throw BadInput(fmt::format("{}: its header is damaged ({})", path.string(), error.what()));
}

}  // namespace

void write_tensor_file(const std::filesystem::path& path, const TensorFile& file) {
  Json header{{metadata_key, file.metadata}};
  header[metadata_key].update(
      {{"format", "pt"}, {"brood_format", format_version}, {"checksum", checksum_of(file)}});
  std::string data;
  for (const NamedTensor& tensor : file.tensors) {
    const std::size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
    header[tensor.name] = {{"dtype", "F32"}, {"shape", tensor.shape}, {"data_offsets", {begin, data.size()}}};
  }
  std::string text = json_text(header);
  text.append((length_bytes - text.size() % length_bytes) % length_bytes, ' ');  // aligns the tensors
  const std::uint64_t header_bytes = text.size();
  if (header_bytes > longest_header) {
    throw BadInput(fmt::format(
        "cannot write {}: its metadata passes the format's limit of {} MB; shorten the names in it",
        path.string(), longest_header / 1'000'000));
  }
  write_file_atomically(
      path, std::string(reinterpret_cast<const char*>(&header_bytes), length_bytes) + text + data);
}

TensorFile read_tensor_file(const std::filesystem::path& path) { return read_part(path, &Reader::contents); }

void interpret_tensor_file(const std::filesystem::path& path,
                           const std::function<void(TensorFile)>& interpret) {
  TensorFile file = read_tensor_file(path);
  try {
    interpret(std::move(file));
  } catch (const BadInput& error) {
    throw BadInput(fmt::format("{}: {}", path.string(), error.what()));
  } catch (const Json::exception& error) {
    throw BadInput(fmt::format("{}: its metadata is damaged ({})", path.string(), error.what()));
  }
}

Metadata read_metadata(const std::filesystem::path& path) { return read_part(path, &Reader::metadata); }

}  // namespace brood
