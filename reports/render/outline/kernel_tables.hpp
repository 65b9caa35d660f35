#pragma once

#include "reports/render/outline/outline.hpp"

namespace slowdiff {

// For a report of machine code: a table of resources for each architecture, and their legend.
void add_kernel_resources(Outline& outline, const Report& report);

}  // namespace slowdiff
