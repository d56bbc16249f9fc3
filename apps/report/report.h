// report.html: see docs/report.md.
#pragma once

#include <filesystem>

namespace brood {

/// Describes the run in `folder`, finished or not, from that folder alone, and returns the path of the page.
/// That is `page`, or else report.html in the folder. Throws BadInput if the folder holds no run, and
/// std::system_error if the page cannot be written.
std::filesystem::path write_report(const std::filesystem::path& folder, std::filesystem::path page = {});

}  // namespace brood
