#pragma once

#include <string>
#include <vector>

#include "reports/model/kernel_code.hpp"

namespace slowdiff {

// Each kernel's symbol, size, bounds, functions and digest. Its resources are cuobjdump's to tell.
std::vector<KernelCode> kernels_in_cubin(const std::string& path);

}  // namespace slowdiff
