#include "apps/input/text_file.h"

#include "engine/files.h"
#include "engine/text.h"
#include "kernels/errors.h"

namespace brood {

std::string read_text_file(const std::string& path, int most_megabytes) {
  const std::string file = read_file(path == "-" ? "/dev/stdin" : path, most_megabytes);
  if (file.find('\0') != std::string::npos)
    throw BadInput(path + ": this is UTF-16 or not text at all; save it as UTF-8");
  const std::string_view bytes = without_byte_order_mark(file);
  std::string text;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    if (bytes.substr(index, 2) != "\r\n") text += bytes[index] == '\r' ? '\n' : bytes[index];
  }
  return text;
}

}  // namespace brood
