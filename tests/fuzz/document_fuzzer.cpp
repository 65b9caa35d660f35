// Any file must be refused with an InputError, or else compare, render and give valid JSON.
// The report reader and the importers share this target, each with seeds of its own.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "reports/compare/compare.hpp"
#include "reports/findings/report/report_findings.hpp"
#include "reports/import/gpu_numbering.hpp"
#include "reports/import/read_document.hpp"
#include "reports/render/render.hpp"
#include "support/error.hpp"
#include "support/json_text.hpp"

namespace slowdiff {
namespace {

std::optional<Document> read_bytes(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) < 0) std::abort();
  try {
    return read_document("/proc/self/fd/" + std::to_string(file));
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// The format follows from the size, since rendering all of them would take most of the time.
void write_out(const Document& document, std::size_t size) {
  constexpr Format formats[] = {Format::table, Format::markdown, Format::junit, Format::html};
  render(document, formats[size % std::size(formats)]);
  parse_json(render(document, Format::json), "output");
}

void compare_with_slower_copy(const Report& base, std::size_t size) {
  Report head = base;
  number_gpus_like(base.environment, head);
  for (Case& measured : head.cases) {
    for (ProcessRun& process : measured.processes) {
      for (double& sample : process.samples) sample *= 2;
    }
    for (auto& [name, value] : measured.counters) value *= static_cast<double>(name.size() % 3);
  }
  write_out(compare_reports(base, head, {}), size);
}

}  // namespace
}  // namespace slowdiff

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace slowdiff;
  std::optional<Document> document = read_bytes({reinterpret_cast<const char*>(data), size});
  if (!document) return 0;
  if (auto* report = std::get_if<Report>(&*document)) {
    if (report->findings.empty()) report->findings = report_findings(*report);
    compare_with_slower_copy(*report, size);
  }
  write_out(*document, size);
  return 0;
}
