#include "engine/data/file_tree.h"

namespace brood {

std::unique_ptr<FileTree> open_archive(const std::filesystem::path& path) {
  refuse_data(path, "this is a portable build, which cannot open archives; unpack it first");
}

}  // namespace brood
