#include "reports/import/folder_entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/error.hpp"

namespace slowdiff {

namespace fs = std::filesystem;

std::vector<fs::path> folder_entries(const fs::path& folder, std::error_code& error) {
  constexpr std::size_t most_entries = 100'000;
  std::vector<fs::path> entries;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    if (entries.size() == most_entries) {
      throw InputError(fmt::format("{}: too many files: the limit for a folder is {}; name fewer",
                                   folder.string(), most_entries));
    }
    entries.push_back(at->path());
  }
  std::ranges::sort(entries, [](const fs::path& one, const fs::path& other) {
    return strverscmp(one.c_str(), other.c_str()) < 0;
  });
  return entries;
}

}  // namespace slowdiff
