#pragma once

#include <array>
#include <map>
#include <set>
#include <string>

#include "reports/findings/causes/kernel_code.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// For each side of a pair: the programs and libraries that it loaded, and the cubins that it
// compiled.
using LoadedCode = std::array<std::set<std::string>, 2>;

using BlamedKernels = std::map<std::string, KernelTime>;  // by name

// Finds the machine code of these kernels of a traced pair, and tells `head` how it differs.
// `capability` is the card's, as in "9.0", or empty.
void add_launched_code_changes(const Case& base, Case& head, const BlamedKernels& kernels,
                               const LoadedCode& files, const std::string& capability,
                               bool may_be_quoted);

}  // namespace slowdiff
