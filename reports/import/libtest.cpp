// Rust's #[bench] prints "test NAME ... bench: 1,234.5 ns/iter (+/- 56) = 78 MB/s": a median, and
// the range of its samples. The bencher crate and criterion's --output-format bencher do the same.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "reports/import/importer.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

// The text between the last `start` before the first `end`, and that `end`.
std::optional<std::string_view> between(std::string_view line, std::string_view start,
                                        std::string_view end) {
  const std::size_t last = line.find(end);
  const std::size_t first = line.substr(0, last).rfind(start);
  if (last == npos || first == npos) return std::nullopt;
  return trim(line.substr(first + start.size(), last - first - start.size()));
}

class LibtestReader {
 public:
  explicit LibtestReader(TextSource& source) : source_(source) {}

  Report read() {
    for (const std::string_view line : split(whole_text(source_), '\n')) {
      ++line_number_;
      read_line(trim(line));
    }
    end_unfinished();
    if (report_.cases.empty())
      throw NoResults(source_.name() + ": libtest's output holds no benchmark; run `cargo bench`");
    for (Case& measured : report_.cases) {
      if (measured.status == Status::failed && measured.reason.empty())
        measured.reason = "it failed";
    }
    complete_import(report_, "Give a folder with a file for each of several runs.");
    return std::move(report_);
  }

 private:
  // A benchmark's own output may come between its name and its result.
  void read_line(std::string_view line) {
    if (const std::size_t dots = line.find(" ...");
        line.starts_with("test ") && dots != npos && dots > 4) {
      end_unfinished();
      running_ = trim(line.substr(4, dots - 4));
      line = trim(line.substr(dots + 4));
    }
    if (!running_) return read_failure(line);
    if (const auto time = between(line, "bench:", " ns/iter")) {
      add_case().summaries["wall"].median = amount(*time) * seconds_per_nanosecond;
    } else if (line.ends_with("FAILED")) {
      failures_[*running_] = report_.cases.size();
      add_case().status = Status::failed;
    } else if (line.starts_with("ignored") || line == "ok") {
      running_.reset();  // as every plain test is, which cannot be told from a benchmark
    }
  }

  // What a benchmark printed as it failed follows "---- NAME stdout ----".
  void read_failure(std::string_view line) {
    if (const auto name = between(line, "---- ", " stdout ----")) {
      const auto failure = failures_.find(*name);
      explained_ = failure != failures_.end() ? std::optional(failure->second) : std::nullopt;
    }
    if (!explained_) return;
    std::string& reason = report_.cases[*explained_].reason;
    if (const std::size_t panic = line.find("panicked at "); panic != npos) {
      reason = line.substr(panic, longest_reason);
    } else if (reason.ends_with(':')) {
      reason += fmt::format(" {}", line.substr(0, longest_reason));
      explained_.reset();
    }
  }

  void end_unfinished() {
    if (!running_) return;
    Case& measured = add_case();
    measured.status = Status::failed;
    measured.reason = "its process ended before its result";
  }

  Case& add_case() {
    if (report_.cases.size() >= most_cases) fail(too_many_cases());
    const std::string id(*std::exchange(running_, std::nullopt));
    return report_.cases.emplace_back(Case{.id = id, .scenario = id});
  }

  double amount(std::string_view text) const {
    const std::optional<double> number = number_in(replaced(text, ",", ""));
    if (!number || !std::isfinite(*number) || *number < 0)
      fail(fmt::format("expected a time such as 1,234 before ns/iter, not \"{:.40}\"", text));
    return *number;
  }

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", source_.name(), line_number_, message));
  }

  TextSource& source_;
  std::size_t line_number_ = 0;
  Report report_{.source = "libtest"};
  std::optional<std::string_view> running_;
  std::unordered_map<std::string_view, std::size_t> failures_;
  std::optional<std::size_t> explained_;
};

bool sniff_libtest(const Glimpse& file) {
  const auto has = [&](std::string_view part) { return contains(file.start, part); };
  return has("test ") && has(" ... ") && (has(" ns/iter") || has("running "));
}

Report read_libtest(const std::string&, TextSource& text) {
  return LibtestReader(text).read();
}

}  // namespace

extern const ImportFormat libtest_format{
    .name = "libtest", .sniff = sniff_libtest, .read = read_libtest};

}  // namespace slowdiff
