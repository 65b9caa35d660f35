#include "kernels/gesv/kernels.cuh"

namespace slowdiff::kernels::gesv {

template <class T>
void launch_warp_solver(cudaStream_t stream, const DeviceSystems<T>& systems) {
  solve_by_warp<T><<<static_cast<unsigned>(systems.batch), warp_lanes, 0, stream>>>(
      systems.matrices, systems.right_sides, systems.infos, static_cast<int>(systems.n));
}

template void launch_warp_solver(cudaStream_t, const DeviceSystems<float>&);
template void launch_warp_solver(cudaStream_t, const DeviceSystems<double>&);

}  // namespace slowdiff::kernels::gesv
