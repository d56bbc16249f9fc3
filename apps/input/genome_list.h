#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/architecture.h"

namespace brood {

/// The canonical text of the genome on each line of a file, or of standard input for "-". Blank lines and
/// whatever follows a # are skipped. Throws BadInput, naming the line, for a genome that is not valid for
/// `image`.
std::vector<std::string> read_genome_list(const std::string& path, std::optional<ImageShape> image = {});

}  // namespace brood
