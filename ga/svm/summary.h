#pragma once

#include <string>
#include <vector>

#include "ga/svm/problem.h"

namespace brood {

/// What was taken as header, label and features, and what a user should know of the classes: a line each.
/// Throws BadInput if the labelled rows cannot all be encoded.
std::vector<std::string> summarise(const LabelledTable& data, const Encoding& encoding,
                                   const SvmSettings& settings);

}  // namespace brood
