#include "reports/import/read_document.hpp"

#include <fmt/core.h>

#include "reports/import/importer.hpp"
#include "reports/json/document_json.hpp"
#include "reports/stats/metric.hpp"
#include "reports/trace/trace_reader.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace slowdiff {
namespace {

// Four tools keep their results under "benchmarks", so the first item tells them apart.
std::unique_ptr<Importer> importer_for(std::string_view key, const Value& item) {
  const auto has = [&](std::string_view member) { return item.find(member) != nullptr; };
  if (key == "results" && has("command") &&
      (has("times") || has("mean") || has("median") || has("measurements"))) {
    return hyperfine_importer();
  }
  if (key != "benchmarks") return nullptr;
  if (has("real_time") || has("cpu_time") || has("run_type") || has("error_occurred")) {
    return google_benchmark_importer();
  }
  if (has("states")) return nvbench_importer();
  if (has("stats")) return pytest_benchmark_importer();
  if (has("runs")) return pyperf_importer();
  return nullptr;
}

[[noreturn]] void refuse_unknown(const Value& top, const std::string& path) {
  for (const char* key : {"benchmarks", "results"}) {
    const Value* list = top.find(key);
    if (!list || !list->items().empty() || list->is(Value::Kind::object)) continue;
    Field(*list, path)
        .fail(fmt::format(
            "\"{}\" is empty, so the file holds no timing; check that the benchmarks ran", key));
  }
  if (top.find("kernel") || top.find("command") || top.find("python") || top.find("plugin")) {
    throw InputError(path + ": looks like a scenario, not results; measure it with `slowdiff run`");
  }
  throw InputError(fmt::format(
      "{}: not a result file that slowdiff knows; it reads its own JSON, that of Google Benchmark, "
      "nvbench, hyperfine, pytest-benchmark and pyperf, and PyTorch traces",
      path));
}

class AnyFormatReader {
 public:
  explicit AnyFormatReader(const std::string& path) : path_(path), ours_(path) {}

  bool take(const Value& top, std::string_view key, const Value& item) {
    if (key == "cases") return ours_.take_case(top, item);
    if (trace_.take_event(key, item)) return true;
    if (!importer_ && (importer_ = importer_for(key, item))) imported_key_ = key;
    if (!importer_ || key != imported_key_) return false;
    importer_->add(Field(item, path_, key));
    return true;
  }

  Document finish(const Value& top) {
    refuse_repeated_lists(top);
    if (is_slowdiff_document(top)) return ours_.finish(top);
    if (importer_) {
      // Items before the first that showed the format, such as complexity fits.
      const Field rest = Field(top, path_)[imported_key_];
      for (const Value& item : rest.items()) importer_->add(rest.item(item));
      return importer_->finish(Field(top, path_));
    }
    if (trace_.recognises(top)) return trace_.finish(top, path_);
    refuse_unknown(top, path_);
  }

 private:
  // Their items are gone by now, so Field cannot see that they differed.
  void refuse_repeated_lists(const Value& top) const {
    for (const std::string_view list : {"cases", "benchmarks", "results", "traceEvents"}) {
      for (const auto& [key, value] : top.members()) {
        if (key != list || &value == top.find(list)) continue;
        Field(value, path_).fail(fmt::format("duplicate key \"{}\"; keep one list", list));
      }
    }
  }

  const std::string& path_;
  DocumentReader ours_;
  TraceReader trace_;
  std::unique_ptr<Importer> importer_;
  std::string imported_key_;
};

}  // namespace

Document read_document(const std::string& path) {
  AnyFormatReader reader(path);
  Document document = reader.finish(stream_json_file(
      path, [&](const auto&... item_in_context) { return reader.take(item_in_context...); }));
  if (auto* report = std::get_if<Report>(&document)) {
    for (Case& measured : report->cases) {
      if (measured.status != Status::ok || measured.seconds) continue;
      measured.seconds = estimate(measured, "wall");
    }
  }
  return document;
}

Report read_report(const std::string& path) {
  Document document = read_document(path);
  if (auto* report = std::get_if<Report>(&document)) return std::move(*report);
  const char* kind = std::holds_alternative<Diff>(document)      ? "diff"
                     : std::holds_alternative<History>(document) ? "history"
                                                                 : "bisection";
  throw InputError(fmt::format(
      "{}: is a {}, not a report; give a file from `slowdiff run -o`, or view this one with "
      "`slowdiff show`",
      path, kind));
}

}  // namespace slowdiff
