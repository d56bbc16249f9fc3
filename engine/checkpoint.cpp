// The file is a line that gives the format's version, a Header, and the Checkpoint's three arrays.
#include "engine/checkpoint.h"

#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "engine/files.h"
#include "engine/hash.h"

namespace brood {
namespace {

constexpr std::string_view version_line = "brood checkpoint 1\n";

struct Header {
  std::uint64_t losses = 0;
  std::uint64_t weight_sums = 0;
  std::uint64_t checksum = 0;  ///< of the identity and the contents

  bool operator==(const Header&) const = default;
};

std::array<std::span<const std::byte>, 3> arrays_of(const Checkpoint& checkpoint) {
  return {std::as_bytes(std::span(checkpoint.losses)), std::as_bytes(std::span(checkpoint.weight_sums)),
          checkpoint.snapshot};
}

Header header_of(std::string_view identity, const Checkpoint& checkpoint) {
  Header header{checkpoint.losses.size(), checkpoint.weight_sums.size(), hash_text(identity)};
  for (const auto array : arrays_of(checkpoint)) header.checksum = hash_bytes(array, header.checksum);
  return header;
}

/// Takes `count` values off the front of `rest`, or all that it has.
template <class T>
std::vector<T> take(std::string_view& rest, std::uint64_t count) {
  std::vector<T> values(std::min<std::uint64_t>(count, rest.size() / sizeof(T)));
  rest.remove_prefix(rest.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)));
  return values;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, std::string_view identity,
                      const Checkpoint& checkpoint) {
  const Header header = header_of(identity, checkpoint);
  std::string contents(version_line);
  contents.append(reinterpret_cast<const char*>(&header), sizeof header);
  for (const auto array : arrays_of(checkpoint)) {
    contents.append(reinterpret_cast<const char*>(array.data()), array.size());
  }
  write_file_atomically(path, contents);
}

std::optional<Checkpoint> read_checkpoint(const std::filesystem::path& path, std::string_view identity) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  const std::string contents = read_file(path);
  if (!contents.starts_with(version_line) || contents.size() < version_line.size() + sizeof(Header))
    return std::nullopt;
  std::string_view rest = std::string_view(contents).substr(version_line.size());
  const Header header = take<Header>(rest, 1).front();
  Checkpoint checkpoint{take<double>(rest, header.losses), take<float>(rest, header.weight_sums),
                        take<std::byte>(rest, rest.size())};
  if (header != header_of(identity, checkpoint)) return std::nullopt;
  return checkpoint;
}

}  // namespace brood
