#include "probes/stacks/python_probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "probes/environment/libraries.hpp"
#include "probes/process/clock.hpp"
#include "probes/process/installation.hpp"
#include "probes/process/interrupt.hpp"
#include "probes/stacks/py_spy_output.hpp"
#include "probes/stacks/python_packages.hpp"
#include "probes/stacks/source_paths.hpp"
#include "probes/stacks/stack_probe.hpp"
#include "support/strings.hpp"
#include "support/temporary_folder.hpp"

namespace slowdiff {
namespace {

// Each sample stops the program, so more would slow it severalfold.
constexpr double most_samples_per_second = 500, least_samples_per_second = 50;
// It also takes a CPU from threads that wait for each other, which then stall.
constexpr double most_samples_beside_threads = 100, longer_beside_threads = 2;
constexpr double wanted_python_samples = 1500;
constexpr double poll_seconds = 0.002;
constexpr int start_descriptor = 5;
constexpr int life_descriptor = 7;  // only the program keeps it open

// The shell starts the program and then becomes py-spy, since Linux may let only a process's
// ancestors read it. Its arguments are the rate, the output, more flags, and the program.
// What a shell starts with & reads /dev/null, unless it is given a copy of the input.
std::vector<std::string> spied(const std::string& py_spy, bool waits_for_start) {
  const std::string wait =
      waits_for_start ? fmt::format("exec {}>&-; read -r _ <&{}", life_descriptor, start_descriptor)
                      : ":";
  return {"/bin/sh", "-c",
          fmt::format(R"({{ (shift 3; exec "$@") <&6 6<&- {}<&- & }} 6<&0; echo $! >"$2.pid"; {}; )"
                      R"(exec "$0" record -p $! -s -t -f raw --full-filenames -r $1 -o "$2" $3)",
                      start_descriptor, wait),
          py_spy};
}

class PythonProbe {
 public:
  PythonProbe(const ProbeTarget& target, double seconds, Spent spent, std::string py_spy)
      : target_(target),
        seconds_(target.is_parallel ? longer_beside_threads * seconds : seconds),
        spent_(spent),
        py_spy_(std::move(py_spy)),
        rate_(std::round(std::clamp(
            wanted_python_samples / target.seconds_per_call, least_samples_per_second,
            target.is_parallel ? most_samples_beside_threads : most_samples_per_second))) {}

  // py-spy starts with the first region, so that no set-up is sampled.
  std::string sample_worker() {
    ProbeTarget target = target_;
    Pipe start = make_pipe(), life = make_pipe();
    const bool is_itself = target.worker.scope == Scope::whole_tree;
    target.wrap(wrapper_words(true));
    target.worker.process.descriptors[start_descriptor] = start.read.get();
    target.worker.process.descriptors[life_descriptor] = life.write.get();
    ProbedProcess process(target, {.seconds = seconds_});
    life.write.close();
    process.child().release();
    const double deadline = monotonic_seconds() + target.timeout_seconds;
    while (!process.has_begun() && monotonic_seconds() < deadline) {
      const int shell = process.child().exit_descriptor();
      if (wait_readable({shell, life.read.get()}, poll_seconds) >= 0) break;
    }
    start.write.close();
    std::vector<SpiedStack> stacks = finish(process);
    const std::string own_folder = find_module("python").value_or("") + "/";
    if (is_itself && keep_regions(stacks, own_folder) < 0.5)
      return "its time is in no function of Python's";
    keep(std::move(stacks));
    return failure_;
  }

  // One py-spy for each run, since it looks for new processes only ten times a second.
  std::string sample_command() {
    ProbeTarget target = target_;
    target.wrap(wrapper_words(false));
    const double end = monotonic_seconds() + seconds_;
    do {
      ProbedProcess process(target, {.seconds = 0});
      process.child().release();
      keep(finish(process));
    } while (failure_.empty() && monotonic_seconds() < end);
    return stacks_.empty() ? failure_ : "";
  }

  std::string sample_server(pid_t server) {
    std::vector<std::string> argv{py_spy_, "record", "-p", std::to_string(server), "-s", "-t"};
    argv.insert(argv.end(), {"-f", "raw", "--full-filenames", "-r", rate(), "-o", output_});
    Child spy({.argv = argv});
    ProbedProcess process(target_, {.seconds = seconds_});
    process.child().release();
    calls_ += process.finish().calls();
    kill(spy.pid(), SIGINT);
    spy.wait(target_.timeout_seconds);
    spy.kill_tree();
    const std::optional<std::string> text = read_file(output_);
    keep(read_py_spy_output(text.value_or("")));
    return text ? "" : said_by(spy);
  }

  void add_to(Profile& profile) {
    if (calls_ == 0) return;
    const double weight = 1 / rate_ / calls_;
    for (const SpiedStack& spied_stack : stacks_) {
      PlacedStack stack{
          .spent = spent_, .amount = spied_stack.samples * weight, .samples = spied_stack.samples};
      SampledStack named{.seconds = stack.amount};
      for (const Place& place : spied_stack.frames) {
        stack.frames.push_back(frame_of(place));
        named.frames.push_back(place.python_frame());
      }
      named.library = files_[spied_stack.frames.back().file].package;
      if (spent_ == Spent::python) profile.python_stacks.push_back(std::move(named));
      profile.placed.push_back(std::move(stack));
    }
    profile.packages.insert(packages_.versions().begin(), packages_.versions().end());
    if (spent_ == Spent::python) keep_python_stacks(weight, profile);
  }

 private:
  struct File {
    PlacedFrame frame;
    std::string package;
  };

  std::string rate() const { return fmt::format("{:.0f}", rate_); }

  std::vector<std::string> wrapper_words(bool waits_for_start) const {
    std::vector<std::string> words = spied(py_spy_, waits_for_start);
    words.insert(words.end(), {rate(), output_, spent_ == Spent::python_wall ? "--idle" : ""});
    return words;
  }

  static std::string said_by(Child& spy) {
    const std::string said = spy.output_tail();
    if (contains(said, "Permission") || contains(said, "not permitted")) {
      return "py-spy may not read it; allow that with `docker run --cap-add SYS_PTRACE`";
    }
    const std::size_t error = said.rfind("Error: ");
    if (error == said.npos) return "the sampled run failed";
    return "py-spy says: " + said.substr(error + 7, said.find('\n', error) - error - 7);
  }

  std::vector<SpiedStack> finish(ProbedProcess& process) {
    // py-spy may leave before the program ends, which must not be cut off half way.
    const double deadline = monotonic_seconds() + target_.timeout_seconds + seconds_;
    process.child().wait(target_.timeout_seconds + seconds_);
    const pid_t program = std::atoi(read_file(output_ + ".pid").value_or("").c_str());
    while (program > 0 && kill(program, 0) == 0 && monotonic_seconds() < deadline) {
      wait_readable({}, poll_seconds);
    }
    const ProbeOutcome outcome = process.finish();
    const std::optional<std::string> text = read_file(output_);
    std::error_code ignored;
    std::filesystem::remove(output_, ignored);
    if (!text || !outcome.failure.empty() || outcome.regions.empty()) {
      failure_ = said_by(process.child());
      return {};
    }
    calls_ += outcome.calls();
    return read_py_spy_output(*text);
  }

  void keep(std::vector<SpiedStack> stacks) {
    if (spent_ == Spent::python_wall) drop_idle_helpers(stacks);
    std::ranges::move(stacks, std::back_inserter(stacks_));
  }

  PlacedFrame frame_of(const Place& place) {
    const auto [entry, is_new] = files_.try_emplace(place.file);
    PlacedFrame& file = entry->second.frame;
    if (is_new) file = frame_in_file(place.file, target_.folder);
    if (is_new && !file.path.empty()) entry->second.package = packages_.key_of(file.path);
    PlacedFrame frame = file;
    frame.place.function = place.function;
    frame.place.line = place.line;
    return frame;
  }

  const ProbeTarget& target_;
  double seconds_;
  Spent spent_;
  std::string py_spy_;
  double rate_;
  TemporaryFolder folder_{"sample Python"};
  std::string output_ = folder_.path() + "/stacks", failure_;
  std::vector<SpiedStack> stacks_;
  double calls_ = 0;
  std::map<std::string, File> files_;
  PythonPackages packages_;
};

}  // namespace

std::string python_among(const std::set<std::string>& code_files) {
  for (const std::string& path : code_files) {
    const std::string name = file_name(path);
    if (name.starts_with("python") && name.find_first_not_of("0123456789.dtm", 6) == name.npos)
      return path;
  }
  return "";
}

std::string probe_python(const ProbeTarget& target, double seconds, Spent spent, Profile& profile) {
  const std::optional<std::string> py_spy = find_module("py-spy");
  if (!py_spy) return "py-spy is missing from slowdiff's modules; ./dev build fetches it";
  PythonProbe probe(target, seconds, spent, *py_spy);
  const auto server = std::ranges::find_if(target.servers, [](pid_t process) {
    const std::vector<std::string> files = mapped_code_files(process);
    return !python_among({files.begin(), files.end()}).empty();
  });
  const bool is_worker = target.worker.scope != Scope::children;
  const std::string failure = is_worker                        ? probe.sample_worker()
                              : server != target.servers.end() ? probe.sample_server(*server)
                                                               : probe.sample_command();
  if (failure.empty()) probe.add_to(profile);
  return failure;
}

}  // namespace slowdiff
