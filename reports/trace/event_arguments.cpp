#include "reports/trace/event_arguments.hpp"

#include <algorithm>
#include <charconv>

#include "support/strings.hpp"
#include "support/units.hpp"

namespace slowdiff {
namespace {

std::optional<std::uint32_t> amount_of(const Value& value) {
  if (!number_of(value)) return std::nullopt;
  return static_cast<std::uint32_t>(count_of(value));
}

std::optional<Extent> extent_of(const Value& value) {
  const std::vector<Value>& sizes = value.items();
  if (sizes.size() != 3) return std::nullopt;
  const auto at = [&](std::size_t i) { return amount_of(sizes[i]).value_or(0); };
  return Extent{at(0), at(1), at(2)};
}

void append_dimensions(const Value& dimensions, std::string& text) {
  text += '[';
  for (const Value& item : dimensions.items()) {
    if (text.back() != '[') text += ", ";
    if (item.is(Value::Kind::array)) {
      append_dimensions(item, text);
    } else {
      text += std::to_string(count_of(item));
    }
  }
  text += ']';
}

// The types of the tensors, each once.
std::string types_of(const Value& types) {
  std::vector<std::string> distinct;
  for (const Value& type : types.items()) {
    const std::string& name = type.text();
    const bool is_tensor = !name.empty() && name != "Scalar" && !name.ends_with("List");
    if (is_tensor && std::ranges::count(distinct, name) == 0) distinct.push_back(name);
  }
  return join(distinct, ", ");
}

// Of the first tensor that is not contiguous, or "".
std::string odd_strides(const Value& shapes, const Value& strides) {
  for (std::size_t i = 0; i < std::min(shapes.items().size(), strides.items().size()); ++i) {
    const std::vector<Value>&sizes = shapes.items()[i].items(), &steps = strides.items()[i].items();
    std::uint64_t dense = 1;
    for (std::size_t axis = sizes.size(); sizes.size() == steps.size() && axis-- > 0;) {
      if (count_of(sizes[axis]) > 1 && count_of(steps[axis]) != dense) {
        std::string text;
        append_dimensions(strides.items()[i], text);
        return text;
      }
      dense *= count_of(sizes[axis]);
    }
  }
  return "";
}

}  // namespace

const Value& member(const Value& object, std::string_view key) {
  static const Value absent;
  const Value* found = object.find(key);
  return found ? *found : absent;
}

std::string argument_text(const Value& value) {
  const bool unspelled = value.is(Value::Kind::number) && value.text().empty();
  return unspelled ? plain_number(value.number()) : value.text();
}

std::optional<double> number_of(const Value& value) {
  if (value.is(Value::Kind::number)) return value.number();
  const std::string& text = value.text();
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return {};
  return number;
}

std::uint64_t count_of(const Value& value) {
  const double number = number_of(value).value_or(0);
  return number > 0 && number < 1e18 ? static_cast<std::uint64_t>(number) : 0;
}

void read_operator_arguments(const Value& args, TraceEvent& event, Trace& trace) {
  if (const Value& sequence = member(args, "Sequence number"); number_of(sequence) >= 0) {
    event.sequence = static_cast<std::uint32_t>(count_of(sequence) + 1);
  }
  const Value* dimensions = args.find("Input Dims");
  if (!dimensions) dimensions = args.find("Input dims");  // until 2021
  if (!dimensions) return;
  std::string shapes = dimensions->text();
  if (shapes.empty()) append_dimensions(*dimensions, shapes);
  event.detail = trace.inputs_id({shapes, types_of(member(args, "Input type")),
                                  odd_strides(*dimensions, member(args, "Input Strides"))});
}

void read_kernel_arguments(const Value& args, TraceEvent& event, Trace& trace) {
  KernelLaunch launch{.grid = extent_of(member(args, "grid")),
                      .block = extent_of(member(args, "block")),
                      .registers = amount_of(member(args, "registers per thread")),
                      .shared_bytes = amount_of(member(args, "shared memory")),
                      .local_bytes = amount_of(member(args, "local memory"))};
  if (const std::uint64_t total = count_of(member(args, "local memory total"))) {
    launch.local_total_bytes = total;
  }
  // It is 0 where Kineto could not work it out.
  if (const std::uint64_t percent = count_of(member(args, "est. achieved occupancy %"))) {
    launch.occupancy = static_cast<double>(percent) / 100;
  }
  KernelDetail detail;
  if (launch != KernelLaunch{}) detail.launch = launch;
  if (const Value* group = args.find("Process Group Name")) {
    detail.group = trace.names.id(argument_text(*group));
  }
  event.detail = trace.kernel_detail_id(detail);
}

DeviceLimits read_device_limits(const Value& device) {
  const auto field = [&](const char* key) { return amount_of(member(device, key)).value_or(0); };
  if (field("warpSize") != 32) return {};  // another maker's, with other rules
  return {.major = field("computeMajor"),
          .minor = field("computeMinor"),
          .multiprocessors = field("numSms"),
          .warps = field("maxThreadsPerMultiprocessor") / 32,
          .registers = field("regsPerMultiprocessor"),
          .shared_bytes = field("sharedMemPerMultiprocessor")};
}

}  // namespace slowdiff
