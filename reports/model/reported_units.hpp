#pragma once

#include <optional>
#include <string_view>

namespace slowdiff {

// Units as harnesses spell them. Each gives what 1 of the unit is, or nothing for another kind.

// "ms", "seconds", "ns/op", "us/iter"
std::optional<double> seconds_per_operation(std::string_view unit);
// "ops/ms", "req/s", "fps". Only of work done, so not "errors/s".
std::optional<double> operations_per_second(std::string_view unit);
// "MB/s", "GiB/sec"
std::optional<double> bytes_per_second(std::string_view unit);

}  // namespace slowdiff
