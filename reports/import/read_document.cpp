#include "reports/import/read_document.hpp"

#include <fmt/core.h>

#include "reports/import/trace/trace_reader.hpp"
#include "reports/json/document_json.hpp"
#include "reports/model/error.hpp"
#include "reports/model/json_text.hpp"
#include "reports/stats/metric.hpp"

namespace slowdiff {
namespace {

Document read_any_format(const std::string& path) {
  DocumentReader ours(path);
  TraceReader trace;
  const Value top =
      stream_json_file(path, [&](const Value& so_far, std::string_view key, const Value& item) {
        if (key == "cases") return ours.take_case(so_far, item);
        return trace.take_event(key, item);
      });
  if (is_slowdiff_document(top)) return ours.finish(top);
  if (trace.recognises(top)) return trace.finish(top, path);
  throw InputError(fmt::format(
      "{}: not a result file that slowdiff knows; it reads its own JSON, that of Google Benchmark, "
      "nvbench, hyperfine, pytest-benchmark and pyperf, and PyTorch traces",
      path));
}

}  // namespace

Document read_document(const std::string& path) {
  Document document = read_any_format(path);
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
