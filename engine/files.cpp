#include "engine/files.h"

#include <fmt/format.h>

#include <system_error>

#include "engine/descriptor.h"
#include "kernels/errors.h"

namespace brood {
namespace {

void write_durably(const std::filesystem::path& path, std::string_view contents) {
  const Descriptor file(path, O_WRONLY | O_CREAT | O_TRUNC);
  file.write(contents);
  checked(::fsync(file.number()));
}

}  // namespace

void write_file_atomically(const std::filesystem::path& path, std::string_view contents) {
  // A fixed name, so that the next write replaces what a killed process left behind.
  const std::filesystem::path partial = path.string() + ".partial";
  try {
    write_durably(partial, contents);
    std::filesystem::rename(partial, path);
    checked(
        ::fsync(Descriptor(std::filesystem::absolute(path).parent_path(), O_RDONLY | O_DIRECTORY).number()));
  } catch (const std::system_error& error) {
    ::unlink(partial.c_str());
    throw std::system_error(error.code(), fmt::format("cannot write {}", path.string()));
  }
}

std::string read_file(const std::filesystem::path& path) {
  try {
    const Descriptor file(path, O_RDONLY);
    // One spare byte lets the last read see the end without growing the string. Pipes have no size.
    std::string contents(std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) + 1 : 4096,
                         '\0');
    std::size_t size = 0;
    while (const auto got = checked(::read(file.number(), contents.data() + size, contents.size() - size))) {
      size += got;
      if (size == contents.size()) contents.resize(2 * size);
    }
    contents.resize(size);
    return contents;
  } catch (const std::system_error& error) {
    throw BadInput(fmt::format("cannot read {}: {}", path.string(), error.code().message()));
  }
}

}  // namespace brood
