// `go test -bench` prints a benchmark's name, runs it, and then prints its figures, so anything may
// come between the two. Each package is one process, which ends in a line of "ok" or "FAIL".

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "reports/import/go_lines.hpp"
#include "reports/import/importer.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using go::Words;

constexpr std::size_t longest_package = 1000;  // it is copied into many cases

constexpr Renaming go_facts[] = {
    {"goos:", "os.platform"}, {"goarch:", "cpu.architecture"}, {"cpu:", "cpu.model"}};

// What one process printed under one name.
struct Outcome {
  std::string name;  // none for the package as a whole
  ProcessRun process;
  Status status = Status::ok;
  std::string reason;
};

struct PackageRun {
  std::string package;
  bool has_header = false, has_figures = false, has_failure = false;
  std::vector<Outcome> outcomes;
  std::unordered_map<std::string, std::size_t> places;
  // Of the names that Go gave a suffix for GOMAXPROCS, unless that is 1.
  std::set<std::string> suffixes;
};

// A benchmark whose name has been printed, and not yet its figures.
struct Running {
  std::string name;
  bool is_heading = false;  // -v names it on a line of its own, with no suffix
};

class GoReader {
 public:
  explicit GoReader(TextSource& source) : source_(source) {}

  Report read() {
    for (std::string_view text = whole_text(source_); !text.empty();) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      ++line_number_;
      line_ = go::without_colours(line);
      read_line(go::words_in(line_));
      text.remove_prefix(line.size());
      if (text.starts_with('\r')) text.remove_prefix(1);
      if (text.starts_with('\n')) text.remove_prefix(1);
    }
    end_package();
    if (report_.cases.empty()) {
      throw NoResults(source_.name() +
                      ": Go's output holds no benchmark's result; run `go test -bench .`");
    }
    complete_import(report_, "Run with -count 10.");
    return std::move(report_);
  }

 private:
  void read_line(Words all) {
    learn_prefix(all);
    const Words words = all.subspan(std::min(prefix_words_.value_or(0), all.size()));
    if (words.empty() || read_status(all) || read_benchmark(words)) return;
    if (words[0] == "pkg:" && words.size() == 2) return start_package(words[1]);
    if (const std::string_view fact = renamed(words[0], go_facts); !fact.empty() && !running_) {
      report_.environment[std::string(fact)] = go::text_of(words.subspan(1));
    } else if ((words[0] == "ok" || words[0] == "FAIL") && is_summary(words)) {
      read_summary(words);
    } else {
      read_log(words);
    }
  }

  // A CI log puts the same number of words, such as a job and a time, before each line.
  void learn_prefix(Words words) {
    if (words.size() < 2) return;
    const std::string_view key = words[words.size() - 2];
    if (key == "goos:" || (key == "pkg:" && (!prefix_words_ || words.size() == 2))) {
      prefix_words_ = words.size() - 2;
    }
  }

  bool read_benchmark(Words words) {
    const std::optional<go::Measurement> figures = go::measurement_in(words);
    const std::size_t end = figures ? figures->first_word : words.size();
    const auto is_time = [](const auto& value) { return value.first == "ns/op"; };
    const bool is_certain = figures && (std::ranges::any_of(figures->values, is_time) ||
                                        go::has_tab_after(words[end], line_));
    const bool follows_name =
        figures && end > 0 && (is_certain || end == 1) && !go::name_in(words[end - 1]).empty();
    const auto name = follows_name ? words.begin() + end - 1 : find_name(words.first(end));
    const bool is_named = name != words.begin() + end;
    if (is_named) start_benchmark(go::name_in(*name));
    if (running_ && !running_->is_heading && (follows_name || is_certain)) {
      add_figures(*figures);
      return true;
    }
    if (!is_named) return false;
    const Words rest(name + 1, words.end());
    if (std::ranges::count(rest, "ns/op") > 0 && number_in(std::string(rest[0].substr(0, 1)))) {
      fail(
          fmt::format("expected an iteration count and pairs of a plain number and a unit, as in "
                      "\"1000 43.6 ns/op\", not \"{}\"; give the output as Go printed it",
                      masked_start(go::text_of(rest), 60)));
    }
    read_log(rest);
    return true;
  }

  // A name that is followed by the benchmark's own output, or by nothing yet.
  Words::iterator find_name(Words words) const {
    // Until the prefix is known, a CI job's name could pass for one.
    if (!prefix_words_ && !words.empty() && go::number_suffix(words[0]).empty()) return words.end();
    return std::ranges::find_if(words, [&](std::string_view word) {
      const std::string_view name = go::name_in(word);
      if (name.empty() || name == "Benchmark") return false;
      const bool opens_line = name.data() == words[0].data();
      return go::has_tab_after(word, line_) ||
             (opens_line && !awaits_figures() && !go::number_suffix(name).empty() &&
              words.size() > 1);
    });
  }

  bool awaits_figures() const { return running_ && !running_->is_heading; }

  void start_benchmark(std::string_view name) {
    if (awaits_figures() && running_->name != name) {
      set_status(running_->name, Status::failed, "Go printed no figures for it");
    }
    running_ = {std::string(name)};
    run_.suffixes.emplace(go::number_suffix(name));
  }

  void add_figures(const go::Measurement& figures) {
    Outcome& outcome = outcome_of(running_->name);
    run_.has_figures = true;
    if (figures.iterations == 0) {  // it skipped itself after its first call
      set_status(outcome.name, Status::skipped, last_log_.empty() ? "it was skipped" : last_log_);
    } else {
      outcome.process.calls_per_sample = figures.iterations;
      for (const auto& [unit, value] : figures.values) {
        if (!std::isfinite(value)) continue;
        if (unit != "ns/op") {
          outcome.process.counter_samples[std::string(unit)].push_back(value);
          continue;
        }
        if (value < 0) fail(fmt::format("ns/op must be 0 or more, not {}", value));
        outcome.process.samples.push_back(value * seconds_per_nanosecond);
      }
    }
    forget_benchmark();
    crash_.clear();
  }

  // "--- FAIL: BenchmarkSort", which may follow the name on its line.
  bool read_status(Words words) {
    const auto dashes = std::ranges::adjacent_find(words, [](auto one, auto next) {
      return one.ends_with("---") && (next == "FAIL:" || next == "SKIP:");
    });
    if (words.end() - dashes < 3) return false;
    const bool failed = dashes[1] == "FAIL:";
    std::string name(dashes[2]);
    if (go::name_in(name) != name) {
      if (failed && crash_.empty()) crash_ = masked_start(name, longest_reason) + " failed";
      return true;
    }
    if (dashes != words.begin() && go::name_in(dashes[-1]).starts_with(name)) {
      start_benchmark(go::name_in(dashes[-1]));
    }
    if (awaits_figures() && running_->name.starts_with(name + "-")) name = running_->name;
    // A function's own name has no hyphen.
    if (!contains(name, "/") && contains(name, "-")) run_.suffixes.emplace(go::number_suffix(name));
    // Go fails a benchmark again for each of its parents.
    if (failed && last_failure_.starts_with(name + "/")) return true;
    if (failed) last_failure_ = name;
    const bool has_log = running_ && running_->is_heading && !last_log_.empty();
    set_status(name, failed ? Status::failed : Status::skipped,
               has_log  ? last_log_
               : failed ? "it failed"
                        : "it was skipped");
    forget_benchmark();
    if (!has_log) unexplained_ = name;
    return true;
  }

  void read_log(Words words) {
    if (words.empty()) return;
    const std::string shown = masked_start(go::text_of(words), longest_reason);
    const std::string_view text = shown;
    if (words.size() == 1 && go::name_in(text) == text && !awaits_figures()) {
      forget_benchmark();
      running_ = {std::string(text), true};
    } else if (words[0] == "panic:" || text.starts_with("fatal error:") || words[0] == "signal:") {
      if (crash_.empty()) crash_ = text;
    } else if (contains(words[0], ".go:") && words[0].ends_with(':')) {
      if (running_) last_log_ = text;
      if (!unexplained_.empty()) outcome_of(std::exchange(unexplained_, {})).reason = text;
    } else if (const auto at = text.find(".Benchmark"); !crash_.empty() && at != text.npos) {
      // A benchmark's first call comes before its name, which only the panic's stack then gives.
      const std::string_view function = text.substr(at + 1);
      if (!running_)
        running_ = {std::string(function.substr(0, function.find_first_of(".( "))), true};
    }
  }

  // "ok  example.com/sort  1.2s", "FAIL  example.com/sort [build failed]"
  bool is_summary(Words words) const {
    return words.size() >= 3 && words[1].size() <= longest_package &&
           (words[2].starts_with('[') || words[2] == "(cached)" ||
            (words[2].ends_with('s') &&
             number_in(std::string(words[2].substr(0, words[2].size() - 1)))));
  }

  void read_summary(Words words) {
    // Where every benchmark fails at once, Go prints no "pkg:" line.
    if (!run_.has_header && !run_.has_figures) run_.package = words[1];
    if (words[0] == "ok") {
      crash_.clear();
    } else if (crash_.empty() && !run_.has_failure) {
      crash_ = "go test failed: " + masked_start(go::text_of(words.subspan(1)), 100);
    }
    end_package();
  }

  void start_package(std::string_view package) {
    if (package.size() > longest_package) fail("a package's name must be at most 1,000 characters");
    // What fails at once is printed before the header.
    if (run_.has_header || run_.has_figures) end_package();
    run_.package = last_package_ = package;
    run_.has_header = true;
  }

  void end_package() {
    if (!crash_.empty() || awaits_figures()) {
      set_status(running_ ? running_->name : "", Status::failed,
                 crash_.empty() ? "the output ends before its figures" : crash_);
    }
    // With -cpu 1,4 the suffix tells cases apart, and with one CPU it is part of the name.
    const std::string suffix = run_.suffixes.size() == 1 ? *run_.suffixes.begin() : "";
    if (!suffix.empty()) report_.environment["go.maxprocs"] = suffix.substr(1);
    for (Outcome& outcome : run_.outcomes) {
      if (outcome.name.ends_with(suffix)) outcome.name.resize(outcome.name.size() - suffix.size());
      add_to_case(outcome);
    }
    run_ = {.package = last_package_};
    forget_benchmark();
    crash_.clear();
    last_failure_.clear();
  }

  void add_to_case(Outcome& outcome) {
    std::string id = join({run_.package, outcome.name}, ".");
    if (id.empty()) id = "go test";
    const auto [place, is_new] = case_places_.try_emplace(id, report_.cases.size());
    if (is_new) {
      if (report_.cases.size() >= most_cases) fail(too_many_cases());
      report_.cases.push_back({.id = id, .scenario = id});
      if (!run_.package.empty()) report_.cases.back().params["package"] = {run_.package};
    }
    Case& measured = report_.cases[place->second];
    if (outcome.process.calls_per_sample) measured.processes.push_back(std::move(outcome.process));
    if (outcome.status <= measured.status) return;
    measured.status = outcome.status;
    measured.reason = outcome.reason;
  }

  Outcome& outcome_of(const std::string& name) {
    const auto [place, is_new] = run_.places.try_emplace(name, run_.outcomes.size());
    if (is_new && run_.outcomes.size() >= most_cases) fail(too_many_cases());
    if (is_new) run_.outcomes.push_back({.name = name});
    return run_.outcomes[place->second];
  }

  void set_status(const std::string& name, Status status, const std::string& reason) {
    Outcome& outcome = outcome_of(name);
    run_.has_failure = run_.has_failure || status == Status::failed;
    if (status <= outcome.status) return;
    outcome.status = status;
    outcome.reason = reason;
  }

  void forget_benchmark() {
    running_.reset();
    last_log_.clear();
    unexplained_.clear();
  }

  [[noreturn]] void fail(std::string_view message) const {
    throw InputError(fmt::format("{}:{}: {}", source_.name(), line_number_, message));
  }

  TextSource& source_;
  std::string line_;
  std::size_t line_number_ = 0;
  std::optional<std::size_t> prefix_words_;
  Report report_{.source = "Go"};
  std::unordered_map<std::string, std::size_t> case_places_;
  PackageRun run_;
  std::optional<Running> running_;
  std::string last_package_, last_failure_, last_log_;
  std::string unexplained_;  // failed or skipped, for a reason that the next log line gives
  std::string crash_;        // why the process may have died, unless more figures follow
};

bool sniff_go_bench(const Glimpse& file) {
  const std::string text = go::without_colours(file.start);
  const auto has = [&](std::string_view part) { return contains(text, part); };
  const bool has_time = has(" ns/op\n") || has(" ns/op\r") || has(" ns/op\t") || has(" ns/op ") ||
                        has("\tns/op") || text.ends_with(" ns/op");
  if (has("\"Action\":\"output\"")) return false;  // the events of `go test -json`
  return (has_time && has("Benchmark")) || (has("goos: ") && has("goarch: ")) ||
         has("--- FAIL: Benchmark") || has(" [build failed]");
}

Report read_go_bench(const std::string&, TextSource& text) {
  return GoReader(text).read();
}

}  // namespace

extern const ImportFormat go_format{
    .name = "go test -bench", .sniff = sniff_go_bench, .read = read_go_bench};

}  // namespace slowdiff
