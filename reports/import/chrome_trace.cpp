#include "reports/import/importer.hpp"
#include "reports/trace/trace_reader.hpp"

namespace slowdiff {
namespace {

class TraceImporter : public Importer {
 public:
  void add(const Field& event) override { reader_.add(event.value()); }
  Report finish(const Field& top) override { return reader_.finish(top.value(), top.file()); }

 private:
  TraceReader reader_;
};

bool sniff_chrome_trace(const Glimpse& file) {
  if (!file.list.empty()) return file.list == "traceEvents";
  const Value* events = file.top.find("traceEvents");
  return file.has("ph") || (events && events->is(Value::Kind::array));
}

}  // namespace

extern const ImportFormat chrome_trace_format{"PyTorch's profiler", sniff_chrome_trace,
                                              make_importer<TraceImporter>};

}  // namespace slowdiff
