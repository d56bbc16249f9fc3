#include "engine/data/codecs/codecs.h"
#include "kernels/errors.h"

namespace brood {

Picture decode_picture(std::string_view /*bytes*/, int /*least_side*/) {
  throw BadInput("this is a portable build, which cannot decode image files; build without BROOD_PORTABLE");
}

}  // namespace brood
