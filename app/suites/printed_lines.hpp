#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "probes/process/child.hpp"
#include "support/descriptor.hpp"

namespace slowdiff {

// Reads what a process prints as it comes, in constant memory.
class PrintedLines {
 public:
  // Called on a thread of its own. Of a line over a mebibyte it gets the end.
  using Reader = std::function<void(std::string_view line)>;

  explicit PrintedLines(Reader reader);
  ~PrintedLines() { finish(); }

  // Its standard output, and with Streams::keep_both its stderr too.
  void take_output_of(ProcessSpec& process) const;
  // To be called once the process is gone. Returns the last few lines.
  std::string finish();

 private:
  void read_all();
  void add(std::string_view bytes);

  Reader reader_;
  Pipe output_ = make_pipe(), finished_ = make_pipe();
  std::string line_, tail_;
  std::thread thread_;
};

// As many as an error message has room for.
std::string last_lines(std::string_view output);

}  // namespace slowdiff
