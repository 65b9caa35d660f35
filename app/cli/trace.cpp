#include <unistd.h>

#include <algorithm>

#include "app/cli/command.hpp"
#include "app/cli/old_file.hpp"
#include "app/cli/output.hpp"
#include "app/passes/trace_program.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/tracing/recording.hpp"
#include "reports/trace/chrome_writer.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr const char* trace_example = "slowdiff trace -o trace.json -- python train.py";

// The first -o that ends in .json gets the trace, and any others the summary.
std::string take_trace_path(Options& options) {
  const auto found = std::ranges::find_if(options.outputs, [](const std::string& path) {
    return path.ends_with(".json") || path.starts_with("/dev/");
  });
  if (found == options.outputs.end()) {
    throw InputError(std::string("trace needs -o with a .json file, as in: ") + trace_example);
  }
  std::string path = *found;
  std::erase(options.outputs, path);
  return path;
}

ExitCode trace(const Options& given) {
  if (!given.command || !given.operands.empty()) {
    throw InputError(std::string("trace needs a command after \"--\", as in: ") + trace_example);
  }
  Options options = given;
  const std::string path = take_trace_path(options);
  check_replaceable(path, Format::json, options);
  const Output output(options);
  if (!TraceRecording::possible()) {
    throw InputError("this slowdiff was built without its tracers; rebuild it with a CUDA toolkit");
  }

  ProcessSpec process{.argv = *options.command, .streams = Streams::inherit};
  if (output.format() != Format::table) process.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  catch_interrupts();
  TracedProgram traced = trace_program(process);

  GateResult gate;
  if (!traced.failure.empty()) gate = {ExitCode::case_failed, traced.failure};
  try {
    check_replaceable(path, Format::json, options);  // the program may have written it
    if (traced.recorded.trace.events.empty()) check_holds_no_result(path, Format::json);
    save_chrome_trace(traced.recorded.trace, path, known_secrets());
  } catch (const InputError& error) {
    // The summary still goes out.
    gate = {traced.failure.empty() ? ExitCode::bad_input : gate.code,
            join({gate.reason, error.what()}, "\n")};
  }
  const std::string id = options.name.value_or(join(process.argv, " "));
  return output.emit(summarise(std::move(traced), id), gate);
}

}  // namespace

Command trace_command() {
  return {.name = "trace",
          .summary = "record a program's GPU work and NVTX ranges as a Chrome trace",
          .forms = {"-o TRACE.json -- COMMAND [ARG...]"},
          .options = {"-o", "--format", "--name"},
          .examples = {{"Record a run, to diff it or open it in Perfetto", trace_example},
                       {"Also write the summary as a page",
                        "slowdiff trace -o trace.json -o trace.html -- ./solver"}},
          .takes_command = true,
          .run = trace};
}

}  // namespace slowdiff
