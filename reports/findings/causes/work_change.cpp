#include "reports/findings/causes/work_change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "reports/findings/causes/launch_change.hpp"
#include "reports/findings/causes/time_change.hpp"
#include "reports/model/trace_names.hpp"
#include "support/text.hpp"

namespace slowdiff {
namespace {

constexpr std::size_t kernel_width = 48, shape_width = 40;

struct Cause {
  const char* name = nullptr;
  std::string text;  // follows the times
  bool is_of_one_kernel = false;
};

using Rows = std::array<const WorkTotal*, 2>;  // the base's and the head's

Rows rows_of(const WorkGroup& gained, const WorkGroup& lost) {
  const WorkTotal *slower = &gained.slower().longest(), *faster = &lost.faster().longest();
  return gained.slow == 1 ? Rows{faster, slower} : Rows{slower, faster};
}

std::string brief_kernel(const WorkTotal& row) {
  return shorten(printable(short_kernel_name(row.name)), kernel_width);
}

// "[[768], [64, 768]]" has "[768]" and "[64, 768]".
std::vector<std::string> tensors_in(const std::string& shapes) {
  std::vector<std::string> tensors;
  for (const std::string_view piece : split(shapes, '[')) {
    if (!piece.empty()) tensors.push_back(fmt::format("[{}]", piece.substr(0, piece.find(']'))));
  }
  return tensors;
}

double elements_in(const std::string& shapes) {
  double sum = 0;
  for (const std::string& tensor : tensors_in(shapes)) {
    double product = 1;
    for (const std::string_view size : split(std::string_view(tensor).substr(1), ',')) {
      product *= std::strtod(std::string(size).c_str(), nullptr);
    }
    sum += product;
  }
  return sum;
}

std::string shapes_text(const std::string& base, const std::string& head) {
  const auto before = tensors_in(base), after = tensors_in(head);
  const auto [from, to] = std::ranges::mismatch(before, after);
  const bool has_pair = from != before.end() && to != after.end();
  const double growth = elements_in(head) - elements_in(base);
  return fmt::format(", with {} shapes: {} -> {}",
                     growth > 0   ? "larger"
                     : growth < 0 ? "smaller"
                                  : "other",
                     shorten(printable(has_pair ? *from : base), shape_width),
                     shorten(printable(has_pair ? *to : head), shape_width));
}

std::string without_types(std::string name) {
  for (const char* type : {"c10::BFloat16", "__nv_bfloat16", "c10::Half", "__half", "bfloat16",
                           "double", "float", "half", "bf16", "tf32", "f16", "f32", "f64"}) {
    name = replaced(name, type, "T");
  }
  return name;
}

class KernelsChange {
 public:
  explicit KernelsChange(const WorkGroup& group)
      : group_(group),
        kernels_(group.split([](const WorkTotal& row) { return matching_name(row.name); })),
        counts_calls_(group.is_operator && std::ranges::all_of(group.sides, [](const auto& side) {
                        return side.calls > 0 || side.rows.empty();
                      })) {}

  Finding describe(const char* unit) {
    const WorkGroup& lead = kernels_.front();
    const WorkTotal& row = lead.split(&WorkTotal::name).front().slower().longest();
    launch_ = launch_change(lead);
    const Cause cause = find_cause();
    const auto& [base, head] = group_.sides;
    Finding found{
        row.kind == WorkKind::host_operator ? FindingKind::host_operator : FindingKind::gpu_kernel,
        fmt::format("{}: {} per {}{}",
                    group_.is_operator ? row.origin.op : "kernel " + short_kernel_name(row.name),
                    times_text(base.seconds, head.seconds), unit, cause.text)};
    found.subject = row.name;
    found.is_of_one_kernel = cause.is_of_one_kernel && row.kind == WorkKind::kernel;
    found.with("name", row.name)
        .with_sides("seconds", base.seconds, head.seconds)
        .with_sides("count", base.count, head.count)
        .with("cause", cause.name);
    if (!inputs_[0]) inputs_ = {lead.is_on_both_sides() ? rows_of(lead, lead) : Rows{&row, &row}};
    const Origin &before = inputs_[0]->origin, &after = inputs_[1]->origin;
    for (const auto& [key, text] :
         {std::pair{"shapes", &Origin::shapes}, {"types", &Origin::types}}) {
      if ((before.*text).empty() && (after.*text).empty()) continue;
      found.with(key, Value::object().set("base", before.*text).set("head", after.*text));
    }
    if (launch_) found.with("launch", launch_->evidence);
    if (launch_ && launch_->occupancy) found.with("occupancy", *launch_->occupancy);
    add_origin(found, group_);
    return found;
  }

 private:
  double runs(const WorkSide& side) const { return counts_calls_ ? side.calls : side.count; }
  double more_runs(const WorkGroup& part) const {
    return runs(part.slower()) - runs(part.faster());
  }

  // What the runs that both sides make have grown by.
  static double growth_of_shared_runs(const WorkGroup& part, double slow_runs, double fast_runs) {
    if (slow_runs <= 0 || fast_runs <= 0) return 0;
    return std::min(slow_runs, fast_runs) *
           (part.slower().seconds / slow_runs - part.faster().seconds / fast_runs);
  }

  std::vector<WorkGroup> by_inputs() const {
    const auto has = [&](std::string Origin::* text) {
      return counts_calls_ && std::ranges::all_of(group_.sides, [&](const WorkSide& side) {
               return !side.rows.empty() && !(side.longest().origin.*text).empty();
             });
    };
    const bool has_shapes = has(&Origin::shapes), has_types = has(&Origin::types);
    return group_.split([&](const WorkTotal& row) {
      return (has_shapes ? row.origin.shapes : "") + (has_types ? row.origin.types : "") +
             row.origin.strides;
    });
  }

  Cause find_cause() {
    const std::vector<WorkGroup> inputs = by_inputs();
    double alike = 0, runs_lost = 0;
    for (const WorkGroup& part : inputs) {
      alike += growth_of_shared_runs(part, runs(part.slower()), runs(part.faster()));
      runs_lost += std::max(0.0, -more_runs(part));
    }
    const WorkGroup& gained = inputs.front();
    if (alike >= majority * group_.growth()) {
      if (gained.is_on_both_sides()) inputs_ = rows_of(gained, gained);
      return cause_in_kernels();
    }
    if (more_runs(group_) > majority * runs_lost || runs_lost <= 0) {
      if (gained.is_on_both_sides()) inputs_ = rows_of(gained, gained);
      return {"more_calls",
              fmt::format(" in {} {}", counts_text(runs(group_.sides[0]), runs(group_.sides[1])),
                          counts_calls_ ? "calls" : "launches")};
    }
    const Origin& now = gained.slower().longest().origin;
    const auto likeness = [&](const WorkGroup& part) {
      const bool is_lost = more_runs(part) < 0;
      return std::tuple(is_lost, is_lost && part.faster().longest().origin.shapes == now.shapes,
                        -part.growth());
    };
    inputs_ = rows_of(gained, *std::ranges::max_element(inputs, {}, likeness));
    const Origin &base = inputs_[0]->origin, &head = inputs_[1]->origin;
    if (base.types != head.types && !base.types.empty() && !head.types.empty()) {
      return {"data_type",
              fmt::format(", with another data type: {} -> {}", base.types, head.types)};
    }
    if (base.shapes == head.shapes && base.strides != head.strides) {
      const auto text = [](const Origin& one) {
        return one.strides.empty() ? "contiguous" : one.strides;
      };
      return {"strides", fmt::format(", with other strides: {} -> {}", text(base), text(head))};
    }
    if (base.shapes == head.shapes) return cause_in_kernels();
    return {"shapes", shapes_text(base.shapes, head.shapes)};
  }

  Cause cause_in_kernels() const {
    double slower = 0, replaced = 0;
    for (const WorkGroup& kernel : kernels_) {
      slower += growth_of_shared_runs(kernel, kernel.slower().count, kernel.faster().count);
      if (!kernel.is_on_both_sides()) replaced += kernel.growth();
    }
    const WorkGroup &lead = kernels_.front(), &lost = kernels_.back();
    const std::string name = brief_kernel(lead.slower().longest());
    if (slower >= majority * group_.growth() && lead.is_on_both_sides()) {
      const std::string kernel = group_.is_operator ? " of " + name : "";
      if (launch_ && launch_->is_a_cause)
        return {"launch", fmt::format(", with {}{}", launch_->text, kernel), true};
      return {
          "same_kernel",
          fmt::format(
              ", as the same kernel runs {}{}", group_.slow == 1 ? "slower" : "faster",
              group_.is_operator && name != lead.slower().longest().origin.op ? ": " + name : ""),
          true};
    }
    if (lost.faster().count > lost.slower().count && lead.slower().count > lead.faster().count) {
      const auto [base, head] = rows_of(lead, lost);
      const bool is_retyped = without_types(base->name) == without_types(head->name);
      const std::string other = brief_kernel(lost.faster().longest());
      const std::string swap =
          group_.is_operator ? fmt::format(": {} -> {}", brief_kernel(*base), brief_kernel(*head))
                             : " than " + other;
      if (is_retyped) return {"data_type", ", with another data type" + swap};
      if (brief_kernel(*base) == brief_kernel(*head))
        return {"other_kernel", ", in another variant of " + brief_kernel(*head)};
      return {"other_kernel", ", in another kernel" + swap};
    }
    const std::string launches = counts_text(group_.sides[0].count, group_.sides[1].count);
    if (lead.slower().longest().kind == WorkKind::host_operator) {
      return {"other_kernel", ", with more time in " + name};
    }
    if (replaced < majority * group_.growth())
      return {"more_calls", " in " + launches + " launches"};
    return {"other_kernel",
            fmt::format(" in {} launches, with another kernel: {}", launches, name)};
  }

  const WorkGroup& group_;
  const std::vector<WorkGroup> kernels_;
  const bool counts_calls_;
  std::optional<LaunchChange> launch_;
  Rows inputs_{};
};

// "Attention_3/Linear_12" gives "Attention/Linear".
std::string classes_of(const WorkTotal& row) {
  std::vector<std::string> classes;
  for (const std::string_view module : split(row.origin.module, '/')) {
    classes.emplace_back(module.substr(0, module.rfind('_')));
  }
  return join(classes, "/");
}

// Lines move whenever a file is edited, but keep their order. So where both sides have equally many
// they are matched by that, and otherwise by their number.
WorkGroup on_leading_line(const WorkGroup& function, const auto& leading) {
  const auto line_of = [](const WorkTotal& row) {
    return row.origin.source ? row.origin.source->line : 0;
  };
  std::array<std::set<int>, 2> lines;
  for (const int side : {0, 1}) {
    for (const WorkTotal* row : function.sides[side].rows) lines[side].insert(line_of(*row));
  }
  std::map<const WorkTotal*, std::ptrdiff_t> keys;
  for (const int side : {0, 1}) {
    for (const WorkTotal* row : function.sides[side].rows) {
      keys[row] = lines[0].size() == lines[1].size()
                      ? std::distance(lines[side].begin(), lines[side].find(line_of(*row)))
                      : line_of(*row);
    }
  }
  return leading(function, [&](const WorkTotal& row) { return std::to_string(keys[&row]); });
}

}  // namespace

Finding describe_kernels(const WorkGroup& group, const char* unit) {
  return KernelsChange(group).describe(unit);
}

void add_origin(Finding& found, const WorkGroup& group, PlacedBy measure) {
  const auto growth = [&](const WorkGroup& part) {
    return measure == PlacedBy::time ? part.growth() : part.slower().count - part.faster().count;
  };
  const auto leading = [&](const WorkGroup& whole, auto key) {
    return std::ranges::max(whole.split(key), {}, growth);
  };
  if (group.slower().rows.empty() || growth(group) <= 0) return;
  const WorkGroup in_operator =
      leading(group, [](const WorkTotal& row) { return matching_name(row.origin.op_or_range()); });
  // Without lines, which move whenever a file is edited.
  const WorkGroup at_place = leading(in_operator, [](const WorkTotal& row) {
    const std::optional<Place>& place = row.origin.source;
    return (place ? place->file + ":" + place->function : "") + classes_of(row);
  });
  const WorkGroup in_module = leading(on_leading_line(at_place, leading),
                                      [](const WorkTotal& row) { return row.origin.module; });
  const WorkTotal& row = in_module.slower().longest();
  const Origin& origin = row.origin;

  if (const std::string& op = origin.op_or_range(); !op.empty()) {
    found.with("operator", op).op = op;
    if (!contains(found.message, op)) found.message += ", in " + op;
  }
  if (!origin.forward_op.empty()) {
    found.with("forward_operator", origin.forward_op);
    found.message += "; backward of " + origin.forward_op;
  }
  if (origin.source) {
    found.source = origin.source;
    found.message += fmt::format(
        "; {} {}", growth(at_place) >= dominant_share * growth(group) ? "in" : "partly in",
        origin.source->in_words());
  }
  if (origin.module.empty()) return;
  const bool is_one = growth(in_module) >= dominant_share * growth(at_place);
  const std::string module = is_one ? origin.module : classes_of(row);
  found.with("module", module);
  if (found.message.size() + module.size() < longest_cause) found.message += " of " + module;
}

}  // namespace slowdiff
