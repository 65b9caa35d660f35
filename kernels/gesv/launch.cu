#include "kernels/gesv/kernels.cuh"

namespace slowdiff::kernels::gesv {

template <class T>
void launch_warp_solver(cudaStream_t stream, const DeviceSystems<T>& systems) {
  const auto blocks =
      static_cast<unsigned>((systems.batch + warps_per_block - 1) / warps_per_block);
  solve_by_warp<T><<<blocks, warps_per_block * warp_lanes, 0, stream>>>(
      systems.matrices, systems.right_sides, systems.infos, static_cast<int>(systems.n),
      systems.batch);
}

template void launch_warp_solver(cudaStream_t, const DeviceSystems<float>&);
template void launch_warp_solver(cudaStream_t, const DeviceSystems<double>&);

}  // namespace slowdiff::kernels::gesv
