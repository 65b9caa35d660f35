#include "app/workers/launcher/marked_output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "support/descriptor.hpp"

namespace slowdiff {

CommandRun MarkedOutput::run(LaunchedCommand& command, const RegionMarks& marks) const {
  Pipe pipe = make_pipe();
  Descriptor childs_end(dup2(pipe.write.get(), 9));
  pipe.write.close();
  std::string text;
  const CommandRun result = command.run(true, [&] {
    childs_end.close();
    std::size_t searched = 0, found = 0;
    std::array<char, 4096> block;
    for (ssize_t count = 0; (count = read(pipe.read.get(), block.data(), block.size())) > 0;) {
      text.append(block.data(), static_cast<std::size_t>(count));
      for (; found <= skipped + 1; ++found) {
        const std::size_t at = text.find(found <= skipped ? begin : end, searched);
        if (at == std::string::npos) break;
        searched = at + 1;
        if (found == skipped) marks.begin();
        if (found > skipped) marks.end(1);
      }
    }
  });
  write_all(Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600)).get(), text);
  return result;
}

}  // namespace slowdiff
