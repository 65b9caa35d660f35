#pragma once

#include <filesystem>
#include <vector>

namespace slowdiff {

// What a folder holds, by name, with run-9 before run-10. Throws InputError if there is too much.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder,
                                                  std::error_code& error);

}  // namespace slowdiff
