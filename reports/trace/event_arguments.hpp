#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "reports/trace/trace.hpp"
#include "support/value.hpp"

namespace slowdiff {

// A trace's fields come as numbers or as text, and any of them may be missing.
const Value& member(const Value& object, std::string_view key);
std::string argument_text(const Value& value);
std::optional<double> number_of(const Value& value);
std::uint64_t count_of(const Value& value);

// From the `args` that Kineto gives an operator and a kernel.
void read_operator_arguments(const Value& args, TraceEvent& event, Trace& trace);
void read_kernel_arguments(const Value& args, TraceEvent& event, Trace& trace);

// An entry of Kineto's "deviceProperties".
DeviceLimits read_device_limits(const Value& device);

}  // namespace slowdiff
