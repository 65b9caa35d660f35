// Catch2's XML keeps the mean and deviation of each benchmark, in nanoseconds, inside its test case
// and sections. Version 2 has the root <Catch> and a <Group>; version 3 has <Catch2TestRun>.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "reports/import/importer.hpp"
#include "support/json_items.hpp"
#include "support/secrets.hpp"
#include "support/strings.hpp"

namespace slowdiff {
namespace {

using Node = pugi::xml_node;

std::size_t root_offset(std::string_view text) {
  return std::min({text.find("<Catch2TestRun"), text.find("<Catch "), text.find("<Catch>")});
}

bool is(Node node, std::string_view name) {
  return node.name() == name;
}

Node first_inside(Node parent, std::string_view name) {
  return parent.find_node([&](Node node) { return is(node, name); });
}

bool is_failure(Node node) {
  return is(node, "Exception") || is(node, "FatalErrorCondition") || is(node, "Failure") ||
         (is(node, "Expression") && !node.attribute("success").as_bool(true));
}

std::string reason_from(Node cause, const char* otherwise) {
  if (!cause) return otherwise;
  const Node inner = cause.find_node(is_failure);
  const Node original = cause.child("Original");
  const std::string_view text = trim((inner ? inner : original ? original : cause).text().get());
  const std::string reason =
      fmt::format("{} at {}:{}{}{}", otherwise, file_name(cause.attribute("filename").value()),
                  cause.attribute("line").value(), text.empty() ? "" : ": ", text);
  return masked_start(reason, longest_reason);
}

class Catch2Reader {
 public:
  explicit Catch2Reader(TextSource& source)
      : name_(source.name()), text_(whole_text(source)), start_(root_offset(text_)) {}

  Report read() {
    pugi::xml_document document;
    const Node root = parse(document);
    for (const Node test : root.children("TestCase")) add_test(test);
    for (const Node group : root.children("Group")) {
      for (const Node test : group.children("TestCase")) add_test(test);
    }
    if (report_.cases.empty()) {
      throw NoResults(name_ +
                      ": Catch2's XML holds no benchmark; hidden ones run only if they are named, "
                      "as with \"[!benchmark]\"");
    }
    add_facts(report_.environment, "catch2.version", root.attribute("catch2-version").value());
    // A name that repeats, as under GENERATE, still belongs to its test case.
    std::vector<std::string> tests;
    for (const Case& measured : report_.cases) tests.push_back(measured.scenario);
    complete_import(report_, "Give a folder with a file for each of several runs.");
    for (std::size_t i = 0; i < tests.size(); ++i) report_.cases[i].scenario = tests[i];
    return std::move(report_);
  }

 private:
  // Log lines may come before and after the root.
  Node parse(pugi::xml_document& document) const {
    std::string_view xml = text_.substr(start_);
    const std::string_view closing = xml.starts_with("<Catch2") ? "</Catch2TestRun>" : "</Catch>";
    const std::size_t end = xml.find(closing);
    if (end != xml.npos) {
      if (const std::size_t next = root_offset(xml.substr(end)); next != xml.npos) {
        fail(end + next, "a second run follows the first; keep one per file, and give the folder");
      }
      xml = xml.substr(0, end + closing.size());
    }
    const pugi::xml_parse_result result =
        document.load_buffer(xml.data(), xml.size(), pugi::parse_default, pugi::encoding_utf8);
    if (result) return document.document_element();
    if (end == xml.npos) {
      fail(xml.size(), "the XML ends early: the file is truncated or the run died; run it again");
    }
    fail(result.offset,
         fmt::format("not valid XML ({}); keep the program's own output out of it with --out FILE",
                     result.description()));
  }

  void add_test(Node test) {
    const std::size_t first = report_.cases.size();
    const std::string name = test.attribute("name").value();
    add_benchmarks(test, name, name, 0);
    // After a crash, the result is inside whichever element was open.
    const bool failed = !first_inside(test, "OverallResult").attribute("success").as_bool(true);
    const Node skip = first_inside(test, "Skip");
    if (report_.cases.size() == first && (failed || skip)) {
      Case& whole = add_case(test, name, name);
      whole.status = Status::skipped;
      if (!failed) whole.reason = reason_from(skip, "skipped");
    }
    if (!failed) return;
    const std::string reason = reason_from(test.find_node(is_failure), "the test case failed");
    for (Case& measured : std::span(report_.cases).subspan(first)) {
      if (measured.status != Status::failed) measured.reason = reason;
      measured.status = Status::failed;
    }
  }

  void add_benchmarks(Node parent, const std::string& path, const std::string& test,
                      std::size_t depth) {
    if (depth > most_nesting) {
      fail(parent, fmt::format("nested too deeply: the limit is {} levels", most_nesting));
    }
    for (const Node child : parent.children()) {
      if (!is(child, "Section") && !is(child, "BenchmarkResults")) continue;
      const std::string id = path + "/" + child.attribute("name").value();
      if (id.size() > longest_id) fail(child, "a name must be at most 10,000 characters");
      if (is(child, "Section")) {
        add_benchmarks(child, id, test, depth + 1);
      } else {
        read_benchmark(child, add_case(child, id, test));
      }
    }
  }

  Case& add_case(Node node, const std::string& id, const std::string& test) {
    if (report_.cases.size() >= most_cases) fail(node, too_many_cases());
    return report_.cases.emplace_back(Case{.id = id, .scenario = test});
  }

  void read_benchmark(Node benchmark, Case& measured) const {
    if (const Node failure = benchmark.child("failed")) {
      measured.status = Status::failed;
      measured.reason = fmt::format("it failed: {}", failure.attribute("message").value());
      return;
    }
    const std::optional<double> mean = amount(benchmark.child("mean"), "value");
    if (!mean) return;
    SampleSummary& summary = measured.summaries["wall"];
    summary.mean = *mean * seconds_per_nanosecond;
    // --benchmark-no-analysis writes 0.
    const double deviation = amount(benchmark.child("standardDeviation"), "value").value_or(0);
    if (deviation > 0) summary.stddev = deviation * seconds_per_nanosecond;
    if (const auto count = amount(benchmark, "samples"); count && *count < 1e18) {
      summary.count = *count;
    }
    summary.calls_per_sample = std::min(amount(benchmark, "iterations").value_or(1), 1e18);
  }

  std::optional<double> amount(Node node, const char* key) const {
    const pugi::xml_attribute attribute = node.attribute(key);
    if (!attribute) return std::nullopt;
    const std::optional<double> number = number_in(attribute.value());
    if (!number || *number < 0) {
      fail(node, fmt::format("\"{}\" of <{}> must be a plain number, 0 or more, not \"{}\"; if "
                             "a locale changed it, run the program again with LC_ALL=C",
                             key, node.name(), masked_start(attribute.value(), 40)));
    }
    return std::isfinite(*number) ? number : std::nullopt;
  }

  [[noreturn]] void fail(Node node, std::string_view message) const {
    fail(node.offset_debug(), message);
  }

  [[noreturn]] void fail(std::size_t offset, std::string_view message) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, start_ + offset), '\n');
    throw InputError(fmt::format("{}:{}: {}", name_, line, message));
  }

  const std::string& name_;
  std::string_view text_;
  std::size_t start_;
  Report report_{.source = "Catch2"};
};

bool sniff_catch2(const Glimpse& file) {
  return root_offset(file.start) != file.start.npos;
}

Report read_catch2(const std::string&, TextSource& text) {
  return Catch2Reader(text).read();
}

}  // namespace

extern const ImportFormat catch2_format{
    .name = "Catch2", .sniff = sniff_catch2, .read = read_catch2};

}  // namespace slowdiff
