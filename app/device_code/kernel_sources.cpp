#include "app/device_code/kernel_sources.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "app/sources/read_sources.hpp"
#include "probes/stacks/source_paths.hpp"
#include "reports/findings/causes/hunk.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_kernel_quote = 60;

bool is_built_from(const std::string& binary, const std::string& source) {
  std::error_code source_error, binary_error;
  return std::filesystem::is_regular_file(source, source_error) &&
         std::filesystem::last_write_time(source, source_error) <=
             std::filesystem::last_write_time(binary, binary_error) &&
         !source_error && !binary_error;
}

// The other side's file: the one with the same path, else the same name, else the only one.
std::string counterpart_of(const PlacedFrame& own, const CodeByLine& other) {
  std::array<std::set<std::string>, 4> by_likeness;
  for (const auto& [line, tally] : other) {
    if (line.is_users != own.is_users) continue;
    by_likeness[line.path == own.path                         ? 0
                : line.place.file == own.place.file           ? 1
                : file_name(line.path) == file_name(own.path) ? 2
                                                              : 3]
        .insert(line.path);
  }
  for (const std::set<std::string>& paths : by_likeness) {
    if (!paths.empty()) return paths.size() == 1 ? *paths.begin() : "";
  }
  return "";
}

}  // namespace

PlacedFrame kernel_frame_in(const std::string& path) {
  PlacedFrame frame = frame_in_file(path, ".");
  const bool is_toolkits =
      (contains(frame.path, "/targets/") && contains(frame.path, "-linux/include/")) ||
      contains(frame.path, "-packages/nvidia/") || contains(frame.path, "-packages/triton/");
  frame.is_users = frame.is_users && !is_toolkits;
  return frame;
}

void KernelSources::quote(CodeChange& change, const std::array<CodeByLine, 2>& code,
                          const std::array<std::string, 2>& binaries) {
  const int side = change.in_head ? 1 : 0, line = change.line.place.line;
  if (line <= 0 || !is_built_from(binaries[side], change.line.path)) return;
  SourcePair paths{change.line.path, change.line.path};
  if (const std::string other = counterpart_of(change.line, code[1 - side]);
      is_built_from(binaries[1 - side], other)) {
    paths[1 - side] = other;
  }
  const auto [entry, is_new] = files_.try_emplace(paths);
  if (is_new) entry->second = read_lines(paths);
  const auto& files = entry->second;
  if (!files || line > std::ssize((*files)[side].lines)) return;
  const std::string quote = quote_line((*files)[0], (*files)[1], change.in_head, line,
                                       change.finding, longest_kernel_quote);
  change.finding.message += ", at " + quote;
}

}  // namespace slowdiff
