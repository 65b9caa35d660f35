#include "probes/syscalls/proc_files.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "support/descriptor.hpp"

namespace slowdiff {

std::string thread_file(pid_t thread, const std::string& name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

std::optional<IoCounts> read_io_counts(const std::string& path) {
  const std::string text = read_file(path).value_or("");
  const std::size_t reads = text.find("syscr:");
  const std::size_t writes = text.find("syscw:");
  if (reads == std::string::npos || writes == std::string::npos) return std::nullopt;
  const auto number_at = [&](std::size_t label) {
    return static_cast<double>(std::strtoull(text.c_str() + label + 6, nullptr, 10));
  };
  return IoCounts{number_at(reads), number_at(writes)};
}

}  // namespace slowdiff
