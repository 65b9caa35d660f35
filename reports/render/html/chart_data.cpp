#include "reports/render/html/chart_data.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_map>

#include "reports/model/frames.hpp"
#include "reports/model/names.hpp"
#include "reports/render/outline/variants.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t longest_name = 300;
constexpr std::size_t most_stacks = 400;
constexpr std::size_t most_sweeps = 200;

bool is_named_by(const Finding& found, const std::string& frame) {
  return found.source && (frame == found.source->function || frame == found.source->python_frame());
}

Value flame_of(const std::vector<StackChange>& stacks, const std::set<std::string>& in_libraries,
               const std::vector<Finding>& findings) {
  Value list = Value::array();
  std::set<std::string> foldable;
  for (const auto& [frames, base, head] : stacks) {
    list.push(Value::array().push(list_of(frames, label)).push(rounded(base)).push(rounded(head)));
    for (const std::string& frame : frames) {
      if (in_libraries.contains(frame) || is_runtime(frame, "")) foldable.insert(frame);
    }
  }
  std::erase_if(foldable, [&](const std::string& frame) {
    return std::ranges::any_of(findings, [&](auto& found) { return is_named_by(found, frame); });
  });
  return std::move(Value::object()
                       .append("stacks", std::move(list))
                       .append("foldable", list_of(foldable, label)));
}

struct Sweep {
  std::string scenario, parameter, settings;
  std::map<std::string, std::multimap<double, const Case*>> curves;
  std::set<const Finding*> marks;

  std::size_t length() const {
    std::size_t longest = 0;
    for (const auto& [name, points] : curves) longest = std::max(longest, points.size());
    return longest;
  }
};

using MarksByCase = std::unordered_map<std::string, std::vector<const Finding*>>;

MarksByCase marks_by_case(const Report& report) {
  MarksByCase marks;
  for (const Finding& finding : report.findings) {
    if (finding.kind != FindingKind::cliff && finding.kind != FindingKind::crossover) continue;
    if (!finding.span) continue;
    for (const std::string& id : finding.cases) marks[id].push_back(&finding);
  }
  return marks;
}

void add_sweeps(std::vector<Sweep>& sweeps, const Cases& cases, const std::string& parameter,
                std::vector<std::string> other_keys, const MarksByCase& marks) {
  std::erase(other_keys, parameter);
  std::vector<std::string> work_keys, variant_keys;
  for (const std::string& key : other_keys) {
    (sets_work(cases, key) ? work_keys : variant_keys).push_back(key);
  }
  std::map<std::string, Sweep> by_work;
  for (const Case* measured : cases) {
    const auto param = measured->params.find(parameter);
    if (param == measured->params.end() || !wall_time(*measured)) continue;
    const std::optional<double> x = param->second.number;
    if (!x || !std::isfinite(*x)) continue;
    const std::string work = settings_of(*measured, work_keys);
    Sweep& sweep =
        by_work.try_emplace(work, Sweep{measured->scenario, parameter, work}).first->second;
    sweep.curves[settings_of(*measured, variant_keys)].emplace(*x, measured);
    const auto found = marks.find(measured->id);
    if (found == marks.end()) continue;
    for (const Finding* finding : found->second) {
      if (finding->span->parameter == parameter) sweep.marks.insert(finding);
    }
  }
  for (auto& [work, sweep] : by_work) {
    if (sweep.length() > 1) sweeps.push_back(std::move(sweep));
  }
}

Value curve_data(const std::string& name, const std::multimap<double, const Case*>& points) {
  Value list = Value::array();
  for (const auto& [x, measured] : points) {
    const Estimate time = wall_time(*measured).value_or(Estimate{});
    const Interval interval = time.interval.value_or(Interval{time.median, time.median});
    list.push(Value::array()
                  .push(x)
                  .push(rounded(time.median))
                  .push(rounded(interval.low))
                  .push(rounded(interval.high)));
  }
  return std::move(Value::object().append("name", label(name)).append("points", std::move(list)));
}

Value sweep_data(const Sweep& sweep) {
  Value curves = Value::array(), marks = Value::array();
  for (const auto& [name, points] : sweep.curves) curves.push(curve_data(name, points));
  for (const Finding* finding : sweep.marks) {
    marks.push(Value::object()
                   .append("kind", kind_of(*finding))
                   .append("from", finding->span->from)
                   .append("to", finding->span->to)
                   .append("message", printable(finding->message)));
  }
  return std::move(Value::object()
                       .append("scenario", label(sweep.scenario))
                       .append("parameter", label(sweep.parameter))
                       .append("settings", label(sweep.settings))
                       .append("curves", std::move(curves))
                       .append("marks", std::move(marks)));
}

}  // namespace

Value rounded(std::optional<double> number) {
  if (!number) return {};
  if (!std::isnormal(*number)) return *number;
  const double scale = std::pow(10.0, 5 - std::floor(std::log10(std::abs(*number))));
  return std::round(*number * scale) / scale;
}

Value rounded(const std::vector<double>& numbers) {
  return list_of(numbers, [](double number) { return rounded(number); });
}

Value course_data(const Course& course) {
  return std::move(Value::object()
                       .append("steps", rounded(course.steps))
                       .append("seconds", rounded(course.seconds)));
}

std::string label(const std::string& name) {
  return shorten(printable(name), longest_name);
}

Value flame_data(const CaseDiff& compared) {
  return flame_of(compared.stacks, {compared.library_frames.begin(), compared.library_frames.end()},
                  compared.findings);
}

Value flame_data(const Profile& profile) {
  std::vector<StackChange> stacks;
  for (const SampledStack& stack :
       profile.python_stacks.empty() ? profile.stacks : profile.python_stacks) {
    if (stacks.size() < most_stacks) stacks.push_back({stack.frames, stack.seconds, stack.seconds});
  }
  return flame_of(stacks, library_frames(profile), {});
}

Value sweeps_data(const Report& report) {
  const MarksByCase marks = marks_by_case(report);
  std::vector<Sweep> sweeps;
  for (const Cases& cases : measured_by_scenario(report)) {
    const std::vector<std::string> keys = varying_params(cases);
    for (const std::string& key : keys) add_sweeps(sweeps, cases, key, keys, marks);
  }
  std::stable_sort(sweeps.begin(), sweeps.end(), [](const Sweep& a, const Sweep& b) {
    return std::pair(!a.marks.empty(), a.length()) > std::pair(!b.marks.empty(), b.length());
  });
  sweeps.resize(std::min(sweeps.size(), most_sweeps));
  return list_of(sweeps, sweep_data);
}

}  // namespace slowdiff
