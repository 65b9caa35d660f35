#pragma once

#include <string>

#include "reports/trace/trace.hpp"
#include "support/secrets.hpp"

namespace slowdiff {

// Replaces the file, whole or not at all, with a Chrome trace in Kineto's categories. Sorts the
// events. Throws InputError.
void save_chrome_trace(Trace& trace, const std::string& path, const Secrets& secrets);

}  // namespace slowdiff
