#include "kernels/huge_tensor/kernels.cuh"

namespace slowdiff::kernels::huge_tensor {

template <class T>
void Launcher<T>::fill(T* values, std::uint64_t first, std::uint64_t count) const {
  fill_values<<<blocks_for(count), threads_per_block, 0, stream>>>(values, first, count);
}

template <class T>
void Launcher<T>::gather(const Visit<T>& visit, T* batch) const {
  gather_rows<<<blocks_for(visit.elements), threads_per_block, 0, stream>>>(visit, batch);
}

template <class T>
void Launcher<T>::shuffle(const Visit<T>& visit, const T* batch) const {
  shuffle_rows<<<blocks_for(visit.elements), threads_per_block, 0, stream>>>(visit, batch);
}

template <class T>
void Launcher<T>::embedding(const Visit<T>& visit, T* batch, std::uint32_t* table) const {
  const unsigned blocks = blocks_for(visit.elements);
  embedding_scatter_add<<<blocks, threads_per_block, 0, stream>>>(visit, batch, table);
}

template struct Launcher<float>;
template struct Launcher<std::int64_t>;

}  // namespace slowdiff::kernels::huge_tensor
