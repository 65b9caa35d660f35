// criterion keeps a folder per benchmark, up to three levels deep. In it, new/ is the latest run,
// and base/ and each saved baseline are earlier ones.

#include <fmt/core.h>

#include <filesystem>
#include <numeric>

#include "reports/import/folder_entries.hpp"
#include "reports/import/importer.hpp"
#include "support/json_text.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_benchmark = 3;  // group, function and value

constexpr Renaming rate_names[] = {
    {"Bytes", "bytes_per_second"},    {"BytesDecimal", "bytes_per_second"},
    {"bytes", "bytes_per_second"},    {"Elements", "items_per_second"},
    {"elements", "items_per_second"}, {"Bits", "bits_per_second"}};

bool holds_run(const fs::path& folder) {
  std::error_code ignored;
  return fs::is_regular_file(folder / "benchmark.json", ignored) &&
         (fs::exists(folder / "sample.json", ignored) ||
          fs::exists(folder / "estimates.json", ignored));
}

// Adds the folders of benchmarks, relative to `root`, until there are `most`.
void find_benchmarks(const fs::path& root, const fs::path& below, int levels, std::size_t most,
                     std::vector<fs::path>& found) {
  if (holds_run(root / below / "new")) found.push_back(below);
  if (levels == 0) return;
  std::error_code ignored;
  for (const fs::path& entry : folder_entries(root / below, ignored)) {
    if (found.size() >= most) return;
    if (!fs::is_directory(fs::symlink_status(entry, ignored))) continue;
    find_benchmarks(root, below / entry.filename(), levels - 1, most, found);
  }
}

void add_rates(const Field& throughput, ProcessRun& process) {
  for (const Value::Member& member : throughput.value().members()) {
    const Field amount = throughput.member(member);
    if (member.key == "ElementsAndBytes") add_rates(amount, process);
    const std::string name(renamed(member.key, rate_names));
    if (name.empty()) continue;
    for (const double seconds : process.samples) {
      if (seconds > 0) process.counter_samples[name].push_back(scaled_amount(amount, 1 / seconds));
    }
  }
}

ProcessRun read_sample_file(const std::string& path) {
  const Value document = read_json_file(path);
  const Field top(document, path);
  // In early versions the file was the two lists alone.
  const bool is_pair = document.items().size() == 2;
  const Field counts = is_pair ? top.item(document.items()[0]) : top["iters"];
  const Field totals = is_pair ? top.item(document.items()[1]) : top["times"];
  const std::vector<double> iterations = counts.required().amounts();
  ProcessRun process{.samples = totals.required().amounts()};
  if (iterations.size() != process.samples.size()) {
    totals.fail(fmt::format("there are {} times for {} iteration counts; run the benchmark again",
                            process.samples.size(), iterations.size()));
  }
  process.timed_calls = std::accumulate(iterations.begin(), iterations.end(), 0.0);
  for (std::size_t i = 0; i < iterations.size(); ++i) {
    if (iterations[i] < 1) counts.item(counts.items()[i]).must_be("1 or more");
    process.samples[i] *= seconds_per_nanosecond / iterations[i];
  }
  return process;
}

Case read_run(const fs::path& folder) {
  const std::string path = folder / "benchmark.json";
  const Value document = read_json_file(path);
  const Field benchmark(document, path);
  Case measured{.id = benchmark["full_id"].text()};
  measured.scenario = measured.id;
  if (const Field value = benchmark["value_str"]) {
    measured.scenario =
        join({benchmark["group_id"].text(), text_of(benchmark["function_id"].value())}, "/");
    measured.params["value"] = imported_param(value.text());
  }
  measured.processes.push_back(read_sample_file(folder / "sample.json"));
  add_rates(benchmark["throughput"], measured.processes.back());
  return measured;
}

// A benchmark knows its path from criterion's own folder, so a folder of several runs is not one.
bool sniff_criterion(const Glimpse& file) {
  if (holds_run(file.path)) return true;
  std::error_code ignored;
  if (!fs::is_directory(file.path, ignored)) return false;
  std::vector<fs::path> found;
  find_benchmarks(file.path, {}, deepest_benchmark, 1, found);
  if (found.empty()) return false;
  const Value benchmark = read_json_file(file.path / found.front() / "new" / "benchmark.json");
  const Value* own_path = benchmark.find("directory_name");
  return found.front().empty() || !own_path ||
         ("/" + own_path->text()).ends_with("/" + found.front().string());
}

Report read_criterion(const std::string& path, TextSource&) {
  Report report{.source = "criterion"};
  if (holds_run(path)) {
    report.cases.push_back(read_run(path));
  } else {
    std::vector<fs::path> found;
    find_benchmarks(path, {}, deepest_benchmark, most_cases + 1, found);
    if (found.size() > most_cases) throw InputError(path + ": " + too_many_cases());
    for (const fs::path& below : found) report.cases.push_back(read_run(path / below / "new"));
  }
  complete_import(report, "");
  return report;
}

}  // namespace

extern const ImportFormat criterion_format{
    .name = "criterion", .sniff = sniff_criterion, .read = read_criterion};

}  // namespace slowdiff
