// One run of gpu-check: it starts commands within a part's time, and keeps the table of results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/model/document.hpp"
#include "reports/render/outline/table.hpp"
#include "tools/gpu/judge.hpp"

namespace slowdiff::gpu_check {

using Arguments = std::vector<std::string>;

struct Settings {
  std::string build, root, results;
  bool small = false;
  bool resumes = false;  // keeps the reports that an earlier run finished
};

class Session {
 public:
  explicit Session(Settings settings) : settings_(std::move(settings)) {}

  const Settings& settings() const { return settings_; }
  std::string tool(const std::string& name) const { return settings_.root + "/tools/gpu/" + name; }
  bool on_stand_in() const { return fact("gpu.name").find("stand-in") != std::string::npos; }
  // Learns the device. If none works, output() says why.
  bool find_gpu();
  bool has_torch();

  void begin_part(const std::string& name);
  double seconds_left() const;  // of the part
  void begin_group(const std::string& title) { title_ = title; }

  void work_in(const std::string& folder) { folder_ = folder; }  // for later commands
  // Out of time, it interrupts the command, so that slowdiff saves the cases that it has finished.
  bool execute(const Arguments& argv);
  // The end of what the last command printed.
  const std::string& output() const { return output_; }
  // Run `slowdiff COMMAND -o NAME.json ARGUMENTS...` and read that file, or add a row that fails.
  std::optional<Report> report(const char* command, const std::string& name,
                               const Arguments& arguments);
  std::optional<Diff> diff(const char* command, const std::string& name,
                           const Arguments& arguments);

  // Each also writes the part's table so far to its file.
  void add_row(const std::string& label, const Times& times, const Faults& faults,
               const std::vector<std::string>& remarks = {}, const char* passed = "ok");
  void add_skipped(const std::string& label, const std::string& reason);

  void print() const;
  bool has_failed() const { return failed_ > 0; }

 private:
  std::optional<Document> produce(const char* command, std::string name,
                                  const Arguments& arguments);
  std::string fact(const char* key) const;
  std::string text_of(std::size_t first_row) const;

  const Settings settings_;
  std::string part_, title_, last_title_, output_, folder_;
  double start_ = 0, deadline_ = 0;
  std::size_t part_start_ = 0, failed_ = 0, skipped_ = 0;
  std::optional<bool> has_torch_;
  Environment environment_;
  std::vector<Row> rows_;
};

// The parts. The first takes the steps of the gpu_check.json files that name it.
void check_steps(Session& session, const std::string& part);
void check_main_job(Session& session);
void check_pytorch(Session& session);
void check_nvbench(Session& session);
void check_kernel_faults(Session& session);
void check_pytorch_faults(Session& session);
void check_solvers(Session& session);
// Up to twenty comparisons of a 20 µs kernel with one that is `factor` times as long.
void check_trials(Session& session, double factor);

}  // namespace slowdiff::gpu_check
