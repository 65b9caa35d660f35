#include "app/sources/program_output.hpp"

#include <unistd.h>

#include "probes/process/child.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

std::string program_output(std::vector<std::string> argv) {
  constexpr double timeout_seconds = 30;
  const Descriptor output = make_memory_file();
  Child child({.argv = std::move(argv), .descriptors = {{STDOUT_FILENO, output.get()}}});
  const std::optional<ExitStatus> status = child.wait(timeout_seconds);
  lseek(output.get(), 0, SEEK_SET);
  return status && status->signal == 0 ? read_to_end(output.get()) : "";
}

}  // namespace slowdiff
