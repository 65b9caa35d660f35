#pragma once

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels {

std::unique_ptr<Workload> make_cpu_serialize(Host host);
std::unique_ptr<Workload> make_cpu_huge_tensor(Host host);
std::unique_ptr<Workload> make_cpu_dataloader(Host host);
std::unique_ptr<Workload> make_cpu_tcpstore(Host host);
std::unique_ptr<Workload> make_cpu_overhead(Host host);

}  // namespace slowdiff::kernels
