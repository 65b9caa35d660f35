#pragma once

#include <string>
#include <string_view>

namespace slowdiff {

// Names in GpuActivity's lists that stand for no range or kernel of the traced program.
inline constexpr std::string_view idle_outside_ranges = "(outside any range)";
inline constexpr std::string_view idle_with_work_queued = "(work already queued)";
inline constexpr std::string_view other_names = "(other names)";

// The scenario of a case whose samples are a trace's steps.
inline constexpr std::string_view trace_scenario = "trace";

// A long "void at::fill<float, 4>(float*)" gives "at::fill<…>".
std::string short_kernel_name(std::string_view name);

// "at::fill<float, 4>" for "void at::(anonymous namespace)::fill<float, 4>(float*)".
std::string without_signature(std::string_view name);

// The same, with "<…>" for long template arguments.
std::string brief_kernel_name(std::string_view name);

// Without what a compiler numbers anew each time: "triton_poi_fused_add_3" and
// "triton_poi_fused_add_7" are both "triton_poi_fused_add".
std::string matching_name(std::string_view name);

// Follows the name of a launch, or of the start of a capture, that returned an error.
inline constexpr std::string_view failed_call_suffix = " (failed)";
// The name of an API call that returned an error. Other calls keep theirs: cudaEventQuery returns
// one as a matter of course.
std::string failed_call_name(std::string_view call);

bool is_collective_kernel(std::string_view name);
// Whether the API call takes memory from the driver, or gives it back.
bool is_allocation(std::string_view call);

}  // namespace slowdiff
