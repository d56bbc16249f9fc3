#include "engine/utf8.h"

#include <iconv.h>

#include <memory>

namespace brood {

std::size_t utf8_length(std::string text) {
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-8"), iconv_close);
  std::string copy(text.size(), '\0');
  char* input = text.data();
  char* output = copy.data();
  std::size_t unread = text.size();
  std::size_t room = copy.size();
  iconv(converter.get(), &input, &unread, &output, &room);
  return text.size() - unread;
}

}  // namespace brood
