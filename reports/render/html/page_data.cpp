#include <array>

#include "reports/model/names.hpp"
#include "reports/render/formats.hpp"
#include "reports/render/html/cause_data.hpp"
#include "reports/render/html/chart_data.hpp"
#include "reports/render/html/timeline_data.hpp"
#include "reports/render/outline/case_states.hpp"
#include "reports/render/outline/case_tables.hpp"
#include "reports/render/outline/trace_tables.hpp"
#include "reports/render/outline/wording.hpp"
#include "reports/stats/descriptive.hpp"
#include "reports/stats/metric.hpp"
#include "reports/stats/onset.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t quantile_count = 33;
constexpr std::size_t most_trace_rows = 10;
constexpr std::size_t longest_text = 1000;

const char* name_of(Tone tone) {
  constexpr std::array names{"plain", "strong", "quiet", "good", "bad", "warning"};
  return names[static_cast<std::size_t>(tone)];
}

// [text, tone, lead, verbatim], as far as needed: there are dozens for each case.
Value line_data(const Line& line) {
  Value data = Value::array();
  data.push(line.verbatim ? printable_lines(line.text)
                          : shorten(printable(line.text), longest_text));
  data.push(name_of(line.tone));
  if (!line.lead.empty() || line.verbatim) data.push(printable(line.lead));
  if (line.verbatim) data.push(true);
  return data;
}

Value lines_data(const std::vector<Line>& lines) {
  return list_of(lines, line_data);
}

Value table_data(const Table& table) {
  const auto column_data = [](const Column& column) -> Value {
    return std::move(
        Value::array().push(printable(column.title)).push(column.align != Align::left));
  };
  const auto cell_data = [](const Cell& cell) { return line_data({cell.text, cell.tone}); };
  const auto row_data = [&](const Row& row) -> Value {
    return std::move(Value::object()
                         .append("cells", list_of(row.cells, cell_data))
                         .append("details", lines_data(row.details)));
  };
  return std::move(Value::object()
                       .append("columns", list_of(table.columns, column_data))
                       .append("rows", list_of(table.rows, row_data)));
}

Value section_data(const Section& section) {
  return std::move(Value::object()
                       .append("title", printable(section.title))
                       .append("minor", section.minor)
                       .append("lines", lines_data(section.lines))
                       .append("tables", list_of(section.tables, table_data)));
}

template <typename... Sections>
Value sections_data(Sections... sections) {
  Outline outline;
  (outline.add(std::move(sections)), ...);
  return list_of(outline.sections, section_data);
}

Section facts_section(const Environment& environment) {
  Section section{.title = "Environment", .minor = true};
  for (const auto& [key, value] : environment) section.lines.push_back({value, Tone::quiet, key});
  return section;
}

// A case's row in the page's one sortable table. A cell is its text and what it sorts by.
class Entry {
 public:
  Entry(const std::string& id, const std::string& state, const std::vector<Line>& details) {
    data_.append("id", printable(id)).append("state", state).append("details", lines_data(details));
  }

  Entry& cell(const std::string& text, std::optional<double> key) {
    cells_.push(std::move(Value::array().push(text).push(rounded(key))));
    return *this;
  }
  Entry& figure(std::optional<double> value, const Metric& metric) {
    return cell(format_metric(value, metric), value);
  }
  Entry& add(const char* key, Value value) {
    data_.append(key, std::move(value));
    return *this;
  }
  Value finish() { return std::move(data_.append("cells", std::move(cells_))); }

 private:
  Value data_ = Value::object();
  Value cells_ = Value::array();
};

Value page_of(const char* kind, const Outline& opening, const Metric& metric,
              const std::vector<const char*>& columns) {
  const Unit unit = metric.traits.unit;
  return std::move(
      Value::object()
          .append("kind", kind)
          .append("headline", line_data(opening.headline))
          .append("summary", lines_data(opening.summary))
          .append("command", printable_lines(opening.command))
          .append("unit", unit == Unit::seconds ? "seconds"
                          : unit == Unit::bytes ? "bytes"
                                                : "count")
          .append("columns", list_of(columns, [](const char* title) { return Value(title); })));
}

void add_trace(Value& traces, const char* side, const std::optional<GpuActivity>& gpu,
               const Growth& growth = {}) {
  if (!gpu) return;
  traces.push(
      std::move(Value::object()
                    .append("side", side)
                    .append("timeline", timeline_data(gpu->timeline, growth))
                    .append("sections", sections_data(gpu_section(*gpu, most_trace_rows)))));
}

Value case_sections(const Case& measured) {
  Section on_gpu{"Timing on the GPU"}, counters{.title = "Counters, per call", .minor = true};
  if (has_gpu_timing(measured)) on_gpu.tables.push_back(gpu_timing_table({&measured}));
  for (const auto& [name, value] : measured.counters) {
    counters.lines.push_back({format_metric(value, name), Tone::quiet, name});
  }
  Section params{.title = "Parameters", .minor = true};
  for (const auto& [key, param] : measured.params) {
    params.lines.push_back({param.text, Tone::quiet, key});
  }
  return sections_data(std::move(on_gpu), std::move(params), std::move(counters),
                       facts_section(measured.environment));
}

void add_charts(Entry& entry, const Case& measured) {
  const std::vector<double> samples = samples_of(measured, "wall");
  if (!samples.empty()) entry.add("quantiles", rounded(spread_quantiles(samples, quantile_count)));
  std::vector<double> medians;
  for (const ProcessRun& process : measured.processes) {
    if (!process.samples.empty()) medians.push_back(median(process.samples));
  }
  entry.add("process_medians", rounded(medians));
  if (const CaseCourse within = course_of(measured, "wall"); within.is_of_steps || within.onset) {
    entry.add("course", course_data(thinned(within.course)));
  }
  if (measured.profile) entry.add("flame", flame_data(*measured.profile));
  Value traces = Value::array();
  add_trace(traces, "", measured.gpu);
  entry.add("traces", std::move(traces)).add("sections", case_sections(measured));
}

// "8.15 GB/s"
std::string describe_rate(std::optional<double> per_second, const Rate& rate) {
  if (!per_second) return "";
  const std::string count = format_rate(per_second);
  return count + (count.find(' ') == count.npos ? " " : "") + rate.symbol;
}

Value entry_of(const Case& measured, std::optional<double> ratio) {
  std::vector<Line> details = details_of(measured);
  if (is_unsettled(measured)) details.push_back({unsettled_meaning, Tone::warning});
  Entry entry(measured.id, slowdiff::name_of(measured.status), details);
  if (measured.status != Status::ok) return entry.finish();

  const std::optional<Estimate> time = wall_time(measured);
  const std::optional<double> seconds = time ? std::optional(time->median) : std::nullopt;
  const Rate rate = main_rate({&measured});
  const std::optional<double> per_second = figure_of(measured, rate.metric);
  entry.cell((is_unsettled(measured) ? "~" : "") + format_metric(seconds, "wall"), seconds)
      .cell(format_margin(time), margin_of(time))
      .figure(first_call(measured), "wall")
      .figure(figure_of(measured, "cpu"), "cpu")
      .figure(figure_of(measured, "gpu"), "gpu")
      .figure(figure_of(measured, "memory"), "memory")
      .cell(describe_rate(per_second, rate), per_second)
      .cell(format_times(ratio), ratio);
  add_charts(entry, measured);
  return entry.finish();
}

std::string data_of(const Report& report) {
  Value cases = Value::array();
  for (const Cases& group : measured_by_scenario(report)) {
    const std::vector<std::optional<double>> ratios = ratios_to_fastest(group);
    for (std::size_t i = 0; i < group.size(); ++i) cases.push(entry_of(*group[i], ratios[i]));
  }
  for (const Case& measured : report.cases) {
    if (measured.status != Status::ok) cases.push(entry_of(measured, std::nullopt));
  }
  Value page = page_of(
      "report", opening_of(report), "wall",
      {"median", "± 95%", "first call", "CPU", "GPU", "memory", "throughput", "to fastest"});
  page.append("before", sections_data(findings_section(report)))
      .append("sweeps", sweeps_data(report))
      .append("cases", std::move(cases))
      .append("after",
              sections_data(notes_section(report.notes), facts_section(report.environment)));
  return write_json(page, false);
}

Value entry_of(const CaseDiff& compared, const Diff& diff) {
  const Metric metric = compared.metric.value_or(diff.metric);
  Entry entry(compared.id, shown_state(compared), details_of(compared, {}));
  entry.figure(compared.base, metric)
      .figure(compared.head, metric)
      .cell(describe_ratio(compared), compared.ratio)
      .cell(describe_interval(compared), compared.resolution)
      .add("ratio", rounded(compared.ratio))
      .add("threshold", compared.threshold)
      .add("figures", describe_figures(compared, metric))
      .add("resolution", format_percent(compared.resolution))
      .add("causes", causes_data(compared, diff))
      .add("base_quantiles", rounded(compared.base_quantiles))
      .add("head_quantiles", rounded(compared.head_quantiles))
      .add("flame", flame_data(compared));
  if (compared.base_course && compared.head_course) {
    entry.add("base_course", course_data(*compared.base_course))
        .add("head_course", course_data(*compared.head_course));
  }
  if (compared.interval) {
    entry.add("interval", rounded({compared.interval->low, compared.interval->high}));
  }
  Value traces = Value::array();
  Growth growth;
  if (compared.base_gpu && compared.head_gpu) {
    const GpuActivity &base = *compared.base_gpu, &head = *compared.head_gpu;
    growth = growth_between(base, head);
    entry.add("operators", sections_data(operators_section(base, head, most_trace_rows),
                                         own_time_section(base, head, most_trace_rows)));
  }
  add_trace(traces, "base", compared.base_gpu, growth);
  add_trace(traces, "head", compared.head_gpu, growth);
  return entry.add("traces", std::move(traces)).finish();
}

std::string data_of(const Diff& diff, const Outline& opening, Section before) {
  const auto entry = [&](std::size_t i) { return entry_of(diff.cases[i], diff); };
  Value page = page_of("diff", opening, diff.metric, {"base", "head", "change", "interval"});
  page.append("threshold", diff.threshold)
      .append("before", sections_data(std::move(before)))
      .append("cases", Value())
      .append("after",
              sections_data(environment_section(diff.environment), notes_section(diff.notes)));
  return write_json(page, false, {page.find("cases"), diff.cases.size(), entry});
}

std::string data_of(const Diff& diff) {
  return data_of(diff, opening_of(diff), {});
}

std::string data_of(const Bisection& bisection) {
  Section steps = steps_section(bisection);
  steps.minor = false;
  return data_of(bisection.diff, opening_of(bisection), std::move(steps));
}

Value change_data(const LevelChange& change, const Metric& metric) {
  return std::move(Value::object()
                       .append("index", change.index)
                       .append("until", change.until.value_or(change.index))
                       .append("is_worse", metric.worsening(change.ratio) > 1)
                       .append("text", describe_level_change(change.ratio)));
}

Value entry_of(const CaseHistory& series, const History& history) {
  const auto [first, last] = ends_of(series);
  const Metric& metric = series.metric ? *series.metric : history.metric;
  const std::optional<double> ratio =
      series.changes.empty() ? std::nullopt : std::optional(series.changes.back().ratio);
  return Entry(series.id, trend_of(series), details_of(series, history))
      .figure(first, metric)
      .figure(last, metric)
      .cell(ratio ? describe_level_change(*ratio) : "", ratio)
      .add("values", list_of(series.values, [](auto value) { return rounded(value); }))
      .add("changes",
           list_of(series.changes, [&](auto& change) { return change_data(change, metric); }))
      .finish();
}

std::string data_of(const History& history) {
  const auto entry = [&](const CaseHistory& series) { return entry_of(series, history); };
  Value page =
      page_of("history", opening_of(history), history.metric, {"first", "last", "last change"});
  page.append("threshold", history.threshold)
      .append("files", list_of(history.files, [](auto& file) { return Value(printable(file)); }))
      .append("cases", list_of(history.cases, entry))
      .append("after", sections_data(notes_section(history.notes)));
  return write_json(page, false);
}

}  // namespace

std::string page_data(const Document& document) {
  return std::visit([](const auto& each) { return data_of(each); }, document);
}

}  // namespace slowdiff
