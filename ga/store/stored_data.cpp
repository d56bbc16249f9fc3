#include "ga/store/stored_data.h"

#include <fmt/format.h>

#include "kernels/errors.h"

namespace brood {

std::filesystem::path data_path(RunStore& store, const std::filesystem::path& moved) {
  return moved.empty() ? std::filesystem::path(store.fact("data")) : std::filesystem::absolute(moved);
}

void accept_data(RunStore& store, const std::filesystem::path& moved, const std::string& fingerprint) {
  const std::string path = data_path(store, moved).string();
  if (fingerprint != store.fact("fingerprint")) {
    throw BadInput(fmt::format(
        "the data in {} has changed since this run began; name the original with --data, or start a new run",
        path));
  }
  if (!moved.empty()) store.set_fact("data", path);
}

}  // namespace brood
