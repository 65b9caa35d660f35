#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "reports/model/kernel_code.hpp"
#include "reports/model/report.hpp"

namespace slowdiff {

// What `cuobjdump -res-usage` prints of one fat binary, or of one cubin.
struct ResourceUsage {
  struct Cubin {
    std::string architecture;                     // empty for a cubin by itself
    std::map<std::string, KernelCode> functions;  // by symbol, with their resources alone
  };
  std::vector<Cubin> cubins;
  std::vector<std::string> other_code;  // that has no machine code yet: "PTX for sm_90"
};

ResourceUsage read_resource_usage(std::string_view text);

// A kernel's name as traces give it, without the hashes that each build makes anew.
std::string kernel_name_of(const std::string& symbol);

// A case for each of them.
Report report_of_kernels(std::vector<KernelCode> kernels);

}  // namespace slowdiff
