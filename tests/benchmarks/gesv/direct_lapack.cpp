// direct_lapack DTYPE N BATCH CALLS: prints the seconds of each warm loop of LAPACK's gesv.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

template <class T>
using Gesv = void(const int* n, const int* right_sides, T* a, const int* lda, int* pivots, T* b,
                  const int* ldb, int* info);
extern "C" Gesv<float> sgesv_;
extern "C" Gesv<double> dgesv_;

namespace {

template <class T>
int time_solves(Gesv<T> gesv, int n, std::size_t batch, int calls) {
  const std::size_t system_size = static_cast<std::size_t>(n) * (n + 1);
  std::vector<T> inputs(batch * system_size), systems;
  for (T& value : inputs) value = static_cast<T>(2 * drand48() - 1);
  std::vector<int> pivots(n);

  for (int call = 0; call <= calls; ++call) {
    systems = inputs;
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < batch; ++i) {
      T* matrix = &systems[i * system_size];
      const int one = 1;
      int info = 0;
      gesv(&n, &one, matrix, &n, pivots.data(), matrix + system_size - n, &n, &info);
      if (info != 0) return 1;
    }
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    if (call > 0) std::printf("%.9f\n", seconds.count());
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const int n = std::stoi(argv[2]), batch = std::stoi(argv[3]), calls = std::stoi(argv[4]);
  return std::string(argv[1]) == "f64" ? time_solves(dgesv_, n, batch, calls)
                                       : time_solves(sgesv_, n, batch, calls);
}
