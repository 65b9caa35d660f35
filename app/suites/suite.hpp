#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/suites/suite_command.hpp"
#include "reports/model/report.hpp"
#include "support/descriptor.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {

// How much one process measures of each benchmark. A harness follows it as far as its flags allow.
struct Effort {
  double sample_seconds = 0;
  int samples = 1;
  double iteration_seconds = 0;  // as timed before; 0 if it was not
  // For the probe pass: this many in all, however long they take.
  std::optional<std::uint64_t> iterations;
  std::string probed;  // the benchmark's name, where its selector chooses others too
  // The suite sets it: a first call this long must not decide how many calls a sample holds.
  double first_call_seconds = 0;
};

// Where a harness tells, in results that it writes to /dev/fd/9 as it goes, when it starts and
// stops timing one benchmark.
struct OutputMarks {
  std::string begin;
  std::size_t skipped = 0;  // times that `begin` comes before, for other benchmarks
  std::string end;
};

// One process of a harness. What it writes to `results` is for an importer.
struct SuiteProcess {
  ProcessSpec process;
  std::string results;
  bool prints_results = false;  // its standard output is to be added to that file
  std::optional<OutputMarks> marks;
  double most_unreported = 0;  // iterations that only warm up, for each one that it reports

  Descriptor open_results() const;
};

struct SuiteTraits {
  enum class Driven {
    by_flags,    // each process runs the benchmarks that it is told to
    as_a_whole,  // each process runs all of them
    as_worker,   // a process speaks the workers' protocol
  };

  Driven driven = Driven::by_flags;
  double shortest_sample_seconds = 0.0005;
  // How long its samples are when left alone. Absent if ours are no shorter.
  std::optional<double> own_sample_seconds;
  bool times_the_gpu = false;
  std::string_view greeting_end;  // starts the last line of what it says on stderr in every run
  // The starts of its functions' names, and parts of the names of those that hold the timed loop.
  std::vector<std::string_view> own_frames, loop_frames;
  // The functions that it calls as its timed loop begins and ends, as Callgrind matches names.
  std::string_view loop_begins, loop_ends;
  std::string_view unreadable_results_advice;
  // A shorter sample was sized by a slow first call, and shows mostly its clock. 0 if none can be.
  double least_batch_seconds = 0;
  // It sizes each sample anew, so a slow first call is a sample by itself, which is left out.
  bool isolates_first_call = false;
};

// A program of a harness, once its benchmarks are listed.
class Suite {
 public:
  Suite(SuiteCommand command, SuiteTraits traits)
      : command_(std::move(command)), traits_(std::move(traits)) {}
  virtual ~Suite() = default;

  // `selectors` are those of BenchmarkWorkloads, each once. Earlier results are removed.
  SuiteProcess process(std::span<const Argv> selectors, const Effort& effort) const;

  const SuiteCommand& command() const { return command_; }
  const SuiteTraits& traits() const { return traits_; }
  // What a process takes that measures nothing.
  double start_seconds() const {
    return start_seconds_ + (command_.stop ? command_.stop->seconds() : 0);
  }
  // Throws CaseEnded if what a process has just written is not to be taken for its measurements.
  virtual void check(const Report& /*results*/) const {}
  // The effort of another process, if that may give a result that these lack.
  virtual std::optional<Effort> retry_after(const Report& /*results*/,
                                            const Effort& /*effort*/) const {
    return std::nullopt;
  }
  // Whether a process runs just the iterations of an Effort, and some that are always the same.
  virtual bool obeys_iterations() const { return false; }
  // Whether the user has fixed its number of iterations. It then gets a process of its own.
  virtual bool is_counted(const Argv& /*selector*/) const { return false; }
  // Has later processes warm it up for longer, after one whose samples were too short. False if
  // that has been tried enough.
  bool outlast_first_call(const Argv& selector, double process_seconds) const;

 protected:
  virtual SuiteProcess invoke(std::span<const Argv> selectors, const Effort& effort) const = 0;
  std::string results_path() const;
  void remove_results() const;

  SuiteCommand command_;
  SuiteTraits traits_;
  double start_seconds_ = 0;

 private:
  struct FirstCall {
    double seconds = 0;
    int raises = 0;
  };

  mutable std::map<Argv, FirstCall> first_calls_;  // by selector
  mutable std::optional<TemporaryFolder> folder_;
};

}  // namespace slowdiff
