#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "probes/tracing/spool/record.hpp"

namespace slowdiff {

using RecordSink = std::function<void(const SpoolRecord&, std::string_view text)>;

// Common runtime calls, which the tracer also counts by callback.
extern const std::array<std::uint32_t, 8> watched_calls;

// Gives `sink` each record of a CUPTI activity buffer, with `offset_ns` added to its times, and
// a `problem` if the buffer is damaged. Returns how many were records of `watched_calls`.
std::uint64_t decode_activities(std::uint8_t* buffer, std::size_t valid_bytes,
                                std::int64_t offset_ns, const RecordSink& sink);

}  // namespace slowdiff
