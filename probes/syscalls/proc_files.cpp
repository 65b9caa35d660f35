#include "probes/syscalls/proc_files.hpp"

#include <fmt/core.h>

#include "probes/environment/system_files.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

std::string thread_file(pid_t thread, const std::string& name) {
  return fmt::format("/proc/{0}/task/{0}/{1}", thread, name);
}

std::optional<IoCounts> read_io_counts(const std::string& path) {
  const std::string text = read_file(path).value_or("");
  const auto reads = leading_number(field_of(text, "syscr"));
  const auto writes = leading_number(field_of(text, "syscw"));
  if (!reads || !writes) return std::nullopt;
  return IoCounts{*reads, *writes};
}

}  // namespace slowdiff
