// The workloads of kernels_cuda.so.
#pragma once

#include "kernels/common/workload.hpp"

namespace slowdiff::kernels {

namespace dataloader {
std::unique_ptr<Workload> make_cuda(Host host);
}
namespace huge_tensor {
std::unique_ptr<Workload> make_cuda(Host host);
}
namespace overhead {
std::unique_ptr<Workload> make_cuda(Host host);
}
namespace serialize {
std::unique_ptr<Workload> make_cuda(Host host);
}

}  // namespace slowdiff::kernels
