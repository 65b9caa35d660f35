#include "tools/gpu/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "probes/process/child.hpp"
#include "probes/process/clock.hpp"
#include "reports/import/read_document.hpp"
#include "support/output_file.hpp"
#include "support/units.hpp"

namespace slowdiff::gpu_check {
namespace {

// With the time that an interrupted command gets to save its report, a part stays under 4 minutes.
constexpr double part_seconds = 215, saving_seconds = 10;

bool is_whole(const Document& document) {
  const auto* report = std::get_if<Report>(&document);
  return report ? !report->partial : !std::get<Diff>(document).partial;
}

}  // namespace

bool Session::find_gpu() {
  start_ = monotonic_seconds();
  deadline_ = start_ + part_seconds;
  const std::string file = settings_.results + "/device.json";
  unlink(file.c_str());
  execute({settings_.build + "/slowdiff", "run", "-o", file, "overhead", "--device", "gpu",
           "--budget", "10ms", "--warmup", "1", "--no-explain"});
  if (access(file.c_str(), R_OK) != 0) return false;
  environment_ = read_report(file).environment;
  return true;
}

bool Session::has_torch() {
  if (!has_torch_) {
    has_torch_ = execute({"python3", "-c",
                          "import sys, torch; assert torch.cuda.get_device_name(0) == sys.argv[1]",
                          fact("gpu.name")});
  }
  if (!*has_torch_) add_skipped("PyTorch", "python3 has no PyTorch that can use this device");
  return *has_torch_;
}

void Session::begin_part(const std::string& name) {
  // The first part has paid for finding the device.
  if (!part_.empty()) deadline_ = monotonic_seconds() + part_seconds;
  part_ = title_ = name;
  part_start_ = rows_.size();
}

double Session::seconds_left() const {
  return deadline_ - monotonic_seconds();
}

bool Session::execute(const Arguments& argv) {
  output_ = fmt::format("out of time; go on with: ./dev gpu-check --part {} --resume", part_);
  if (monotonic_seconds() >= deadline_) return false;
  // Every process pays for a CUDA context, and `run` is asked for no verdict here.
  Child child({.argv = argv,
               .cwd = folder_,
               .env = {{"SLOWDIFF_PROCESSES", settings_.small ? "1" : "2"}},
               .streams = Streams::keep_both});
  const auto status = child.wait(deadline_ - monotonic_seconds());
  if (!status) {
    kill(child.pid(), SIGINT);
    child.wait(saving_seconds);
    return false;
  }
  child.kill_tree();
  output_ = child.output_tail();
  return status->ok();
}

std::optional<Document> Session::produce(const char* command, std::string name,
                                         const Arguments& arguments) {
  if (!name.ends_with(".json")) name += ".json";
  const std::string file = settings_.results + "/" + name;
  const auto exists = [&] { return access(file.c_str(), R_OK) == 0; };
  if (settings_.resumes && exists()) {
    if (Document earlier = read_document(file); is_whole(earlier)) return earlier;
  }
  fmt::print(stderr, "gpu-check: {:3.0f} s  {}\n", monotonic_seconds() - start_, name);
  unlink(file.c_str());
  Arguments argv{settings_.build + "/slowdiff", command, "-o", file};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  execute(argv);
  if (exists()) return read_document(file);
  add_row(name, {}, {output_});
  return std::nullopt;
}

std::optional<Report> Session::report(const char* command, const std::string& name,
                                      const Arguments& arguments) {
  std::optional<Document> document = produce(command, name, arguments);
  return document ? std::optional(std::get<Report>(std::move(*document))) : std::nullopt;
}

std::optional<Diff> Session::diff(const char* command, const std::string& name,
                                  const Arguments& arguments) {
  std::optional<Document> document = produce(command, name, arguments);
  if (!document) return std::nullopt;
  if (is_whole(*document)) return std::get<Diff>(std::move(*document));
  add_row(name, {}, {output_});
  return std::nullopt;
}

void Session::add_row(const std::string& label, const Times& times, const Faults& faults,
                      const std::vector<std::string>& remarks, const char* passed) {
  Row row{.cells = {{label}}, .heading = title_ == last_title_ ? "" : title_};
  last_title_ = title_;
  for (const auto& time : {times.launch, times.wall, times.events, times.cupti}) {
    row.cells.push_back({time ? format_seconds(*time) : ""});
  }
  row.cells.push_back({faults.empty() ? passed : "FAILED"});
  for (const auto* lines : {&faults, &remarks}) {
    for (const std::string& line : *lines) {
      row.details.push_back({.text = line, .verbatim = line.find('\n') != line.npos});
    }
  }
  rows_.push_back(std::move(row));
  failed_ += !faults.empty();
  replace_file(fmt::format("{}/{}.txt", settings_.results, part_), text_of(part_start_));
}

void Session::add_skipped(const std::string& label, const std::string& reason) {
  add_row(label, {}, {}, {reason}, "skipped");
  ++skipped_;
}

std::string Session::fact(const char* key) const {
  return environment_.contains(key) ? environment_.at(key) : "unknown";
}

std::string Session::text_of(std::size_t first_row) const {
  const Table table{.columns = {{"case"},
                                {"launch", Align::unit},
                                {"wall", Align::unit},
                                {"events", Align::unit},
                                {"CUPTI", Align::unit},
                                {"result"}},
                    .rows = {rows_.begin() + static_cast<std::ptrdiff_t>(first_row), rows_.end()}};
  return fmt::format("{}, driver {}, CUDA {}\n{}\n{}", fact("gpu.name"), fact("gpu.driver"),
                     fact("gpu.runtime"),
                     on_stand_in() ? "These are no GPU's times, so they are not judged.\n" : "",
                     format_table(table, {.columns = 100}));
}

void Session::print() const {
  fmt::print("{}\n{} passed, {} failed and {} skipped on {}, in {:.0f} s.\nThe reports are in {}\n",
             text_of(0), rows_.size() - failed_ - skipped_, failed_, skipped_, fact("gpu.name"),
             monotonic_seconds() - start_, settings_.results);
}

}  // namespace slowdiff::gpu_check
