#pragma once

#include <string_view>

#include "probes/tracing/spool/record.hpp"

// The writing end of a spool, of which each tracer module has its own. Records go straight into
// a shared mapping of the file, so a crash, _exit or exec loses none of them. A forked child gets
// a new file. Every function may be called from any thread, and leaves errno as it was.
namespace slowdiff::spool {

// Call it once, before the others. False if slowdiff did not ask for a trace.
bool open(RecordKind opening) noexcept;

void append(SpoolRecord record, std::string_view text = {}) noexcept;

}  // namespace slowdiff::spool
