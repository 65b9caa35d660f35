#include "reports/import/foreign_files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/json_among_logs.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view sign;
  const char* name;
  const char* remedy;
  std::size_t offset = 0;
};

constexpr const char* unpack = "unpack it, and give the JSON file; only gzip is read as it is";
constexpr const char* give_json = "give the JSON that the benchmark tool or profiler writes";
constexpr const char* run_it =
    "to compare two programs, use `slowdiff ab`; to measure one, `slowdiff run -- PROGRAM`";
constexpr const char* give_folder = "give the folder that holds it, or target/criterion";
constexpr const char* convert = "write its figures as a slowdiff report (docs/formats.md)";

// By the bytes at an offset.
constexpr Foreign binaries[] = {
    {"NVIDIA Tegra Profiler Report", "an Nsight Systems report",
     "export it with `nsys export --type sqlite FILE`, and give the .sqlite file"},
    {"NVR\0"sv, "an Nsight Compute report", export_for_ncu},
    {"\177ELF", "a program or library (ELF)", run_it},
    {"#!", "a script", run_it},
    {"PERFILE2", "a recording of perf", "measure the program with `slowdiff run`"},
    {"PK\3\4", "a zip archive", unpack},
    {"ustar", "a tar archive", unpack, 257},
    {"\x28\xB5\x2F\xFD", "compressed with zstd", unpack},
    {"\xFD"
     "7zXZ",
     "compressed with xz", unpack},
    {"BZh", "compressed with bzip2", unpack},
    {"\x04\x22\x4D\x18", "compressed with lz4", unpack},
    {"7z\xBC\xAF", "a 7-Zip archive", unpack},
    {"\x1F\x8B", "gzipped twice", unpack},
    {"\x80\x02", "a Python pickle", give_json},
    {"\x80\x03", "a Python pickle", give_json},
    {"\x80\x04", "a Python pickle", give_json},
    {"\x80\x05", "a Python pickle", give_json},
    {"\x93NUMPY", "a NumPy array", convert},
    {"PAR1", "a Parquet table", convert},
    {"\x89HDF", "an HDF5 file", convert},
    {"\x89PNG", "a PNG image", give_json},
    {"%PDF", "a PDF document", give_json},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with `git lfs pull`"}};

// By what they hold near their start.
constexpr Foreign markups[] = {
    {"<testsuite", "JUnit XML", give_json},
    {"<html", "an HTML page", "give the JSON itself; if it was downloaded, fetch the raw file"},
    {"<", "XML", give_json}};
constexpr Foreign texts[] = {
    {"name,iterations,real_time", "Google Benchmark's CSV",
     "run it with --benchmark_out=FILE --benchmark_out_format=json"},
    {"\"Address\",\"Source\"", "Nsight Compute's source page", "export it with --csv --page raw"},
    {"Section: GPU Speed Of Light", "Nsight Compute's console output",
     "run it with --csv --page raw"},
    {"==PROF== ", "Nsight Compute's log, with no table",
     "check that it profiled a kernel, and give it --csv --page raw"},
    {"CPU Caches:", "Google Benchmark's console output", "run it with --benchmark_out=FILE"},
    {"CPU   Iterations", "Google Benchmark's console output", "run it with --benchmark_out=FILE"},
    {"command,mean,stddev", "hyperfine's CSV", "run it with --export-json FILE"},
    {"Time (mean", "hyperfine's console output", "run it with --export-json FILE"},
    {"Name (time in ", "pytest-benchmark's console output", "run it with --benchmark-json FILE"},
    {"est run time", "Catch2's console output", "run it with --reporter xml --out FILE"},
    {"# JMH version", "JMH's console output", "run it with -rf json -rff FILE"},
    {"time:   [", "criterion's console output", "give its folder, target/criterion"}};

// By a member of the top object, or of the first item of a top array.
constexpr Foreign documents[] = {
    {"sampling_mode", "one part of criterion's results", give_folder},
    {"median_abs_dev", "one part of criterion's results", give_folder},
    {"full_id", "one part of criterion's results", give_folder},
    {"HostEnvironmentInfo", "BenchmarkDotNet's JSON", convert},
    {"benchmark_dir", "asv's configuration", "give a file from its results folder"},
    {"num_cpu", "asv's description of a machine", "give a result file from the same folder"},
    {"instrument", "CodSpeed's JSON without times", "run it with --codspeed-mode walltime"}};

std::string describe(const Foreign& file) {
  return fmt::format("is {}, which slowdiff does not read; {}", file.name, file.remedy);
}

// The first lines have the same number of separators.
bool is_table(const std::vector<std::string_view>& lines, char separator) {
  if (lines.size() < 2) return false;
  const auto columns = std::ranges::count(lines[0], separator);
  return columns > 0 && std::ranges::count(lines[1], separator) == columns &&
         !contains(lines[0], "\":");
}

}  // namespace

std::optional<std::string> describe_foreign_bytes(std::string_view start, bool is_whole) {
  for (const Foreign& file : binaries) {
    if (start.substr(std::min(file.offset, start.size())).starts_with(file.sign))
      return describe(file);
  }
  const std::string_view text = trim(start);
  for (const Foreign& file : markups) {
    if (text.starts_with('<') && contains(text, file.sign)) return describe(file);
  }
  if (text.starts_with('{') && contains(text, "\"Action\":\"output\"")) {
    return describe({{}, "the output of `go test -json`", "run it without -json"});
  }
  if (contains(start, "\0"sv)) {
    return describe({{}, "a binary file, or UTF-16 with no byte-order mark", "give JSON in UTF-8"});
  }
  const std::vector<std::string_view> lines = split_nonempty(text, '\n');
  if (lines.empty() || opens_json(lines[0])) return std::nullopt;
  // Log lines may come before JSON, whose own fault is then the one to name.
  if (std::ranges::any_of(lines, opens_json)) return std::nullopt;
  for (const Foreign& file : texts) {
    if (contains(text, file.sign)) return describe(file);
  }
  if (is_table(lines, ',') || is_table(lines, '\t'))
    return describe({{}, "a CSV table", give_json});
  const bool may_be_json = !is_whole || contains(text, "{") || text.starts_with('[');
  if (may_be_json) return std::nullopt;
  return "is text with no results that slowdiff knows; " + std::string(give_json) +
         ", or the whole output of `go test -bench`";
}

std::optional<std::string> describe_foreign_json(const Value& top) {
  const Value& object = top.items().empty() ? top : top.items().front();
  for (const Foreign& file : documents) {
    if (object.find(file.sign)) return describe(file);
  }
  return std::nullopt;
}

}  // namespace slowdiff
