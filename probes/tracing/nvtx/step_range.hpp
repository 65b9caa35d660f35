#pragma once

#include <cstdint>
#include <string_view>

#include "probes/tracing/spool/record.hpp"

// For --steps nvtx:NAME: writes a line to the pipe $SLOWDIFF_STEPS as each range that is named
// $SLOWDIFF_STEP_RANGE ends.
namespace slowdiff::step_range {

// Returns whether those variables are set.
bool open();
// `amount` is a domain for a push or a pop, and an id for a start or an end.
void observe(RecordKind kind, std::uint64_t amount, std::string_view name) noexcept;

}  // namespace slowdiff::step_range
