// Any two texts can be compared as source code, and any text read as a sampler's output.

#include <cstdint>
#include <cstdlib>

#include "app/sources/brace_statements.hpp"
#include "probes/counts/line_counts.hpp"
#include "probes/heap/heap_log.hpp"
#include "probes/stacks/perf_map.hpp"
#include "probes/stacks/py_spy_output.hpp"
#include "reports/findings/causes/build_words.hpp"
#include "reports/findings/causes/code_diff.hpp"
#include "reports/findings/causes/matching_names.hpp"
#include "support/strings.hpp"

using namespace slowdiff;

static SampledSources sources_of(std::string_view text) {
  SourceFile file{.statements = brace_statements(
                      text, text.size() % 2 == 0 ? LineEnds::as_in_go : LineEnds::mean_nothing)};
  for (const std::string_view line : split(text, '\n')) file.lines.emplace_back(line);
  return {{std::make_shared<SourceFile>(std::move(file))}};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const SampledSources base = sources_of(text.substr(0, size / 2)), head = sources_of(text);
  const CodeDiff diff(base, head), unchanged(head, head);
  const int lines = static_cast<int>(head.files[0]->lines.size());
  for (int line = 1; line <= lines; ++line) {
    if (diff.at(1, 0, line).changed_at > lines || unchanged.at(1, 0, line).changed_at != 0)
      std::abort();
  }

  std::vector<SpiedStack> stacks = read_py_spy_output(text);
  keep_regions(stacks, "/own/");
  drop_idle_helpers(stacks);
  PerfMap(text).at(size);
  HeapLog(text).peak();
  read_line_counts(text);
  versionless(text);
  const BuildWords words(text);
  return 0;
}
