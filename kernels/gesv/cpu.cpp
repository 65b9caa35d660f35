// The entry point of solvers_cpu.so.
#include <cblas.h>
#include <lapacke.h>

#include <algorithm>
#include <thread>

#include "kernels/builtins.hpp"
#include "kernels/gesv/batched.hpp"
#include "kernels/gesv/systems.hpp"

namespace slowdiff::kernels::gesv {
namespace {

// The _work forms skip LAPACKE's scan of the matrix for NaNs.
lapack_int lapack_solve(lapack_int n, float* matrix, lapack_int* pivots, float* right_side) {
  return LAPACKE_sgesv_work(LAPACK_COL_MAJOR, n, 1, matrix, n, pivots, right_side, n);
}

lapack_int lapack_solve(lapack_int n, double* matrix, lapack_int* pivots, double* right_side) {
  return LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, 1, matrix, n, pivots, right_side, n);
}

// LAPACK overwrites its inputs, so each call between two resets gets a copy of its own.
template <class T>
class LapackLoop : public Workload {
 public:
  LapackLoop(Host host, const Settings& settings, std::size_t copies)
      : host_(host),
        systems_(settings),
        matrices_(copies * systems_.matrices.size()),
        solutions_(copies * systems_.right_sides.size()),
        pivots_(settings.n) {}

  void reset(std::uint64_t calls) override {
    auto matrices = matrices_.begin(), solutions = solutions_.begin();
    for (std::uint64_t call = 0; call < calls; ++call) {
      matrices = std::copy(systems_.matrices.begin(), systems_.matrices.end(), matrices);
      solutions = std::copy(systems_.right_sides.begin(), systems_.right_sides.end(), solutions);
    }
  }

  void run(std::uint64_t calls) override {
    const std::size_t n = systems_.n;
    for (std::size_t i = 0; i < calls * systems_.batch; ++i) {
      const lapack_int info = lapack_solve(static_cast<lapack_int>(n), &matrices_[i * n * n],
                                           pivots_.data(), &solutions_[i * n]);
      if (info != 0) throw_singular(i % systems_.batch, info);
    }
    last_call_ = calls - 1;
  }

  void verify() override {
    const T* last = &solutions_[last_call_ * systems_.right_sides.size()];
    host_->set_counter("residual", systems_.verify(last));
  }

 private:
  Host host_;
  Systems<T> systems_;
  std::vector<T> matrices_, solutions_;
  std::vector<lapack_int> pivots_;
  std::size_t last_call_ = 0;
};

template <class T>
class Batched : public Workload {
 public:
  Batched(Host host, const Settings& settings, std::size_t threads)
      : host_(host), systems_(settings), solutions_(systems_.right_sides.size()), parts_(threads) {
    for (Part& part : parts_) part.workspace.resize(workspace_size(settings.n));
  }

  void run(std::uint64_t calls) override {
    repeat(calls, [this] {
      solve_parts();
      for (const Part& part : parts_) {
        if (part.zero_pivot) throw_singular(part.zero_pivot->matrix, part.zero_pivot->pivot);
      }
    });
  }

  void verify() override { host_->set_counter("residual", systems_.verify(solutions_.data())); }

 private:
  struct Part {
    std::vector<LaneGroup> workspace;
    std::optional<ZeroPivot> zero_pivot;
  };

  void solve_parts() {
    std::vector<std::jthread> helpers;
    for (std::size_t i = 1; i < parts_.size(); ++i) helpers.emplace_back([this, i] { solve(i); });
    solve(0);
  }

  void solve(std::size_t index) {
    const std::size_t n = systems_.n;
    const std::size_t first = systems_.batch * index / parts_.size();
    const std::size_t end = systems_.batch * (index + 1) / parts_.size();
    const Batch<T> batch{n, end - first, &systems_.matrices[first * n * n],
                         &systems_.right_sides[first * n], &solutions_[first * n]};
    Part& part = parts_[index];
    part.zero_pivot = solve_batched(batch, part.workspace.data());
    if (part.zero_pivot) part.zero_pivot->matrix += first;
  }

  Host host_;
  Systems<T> systems_;
  std::vector<T> solutions_;
  std::vector<Part> parts_;
};

void describe_blas(Host host) {
  // The configuration goes on to name the kernel, which has a key of its own.
  const std::string configuration = openblas_get_config();
  const std::size_t version_end = configuration.find(' ', configuration.find(' ') + 1);
  host->set_environment("blas.library", configuration.substr(0, version_end).c_str());
  host->set_environment("blas.kernel", openblas_get_corename());
  host->set_environment("blas.threads", std::to_string(openblas_get_num_threads()).c_str());
}

template <template <class> class Solver>
std::unique_ptr<Workload> make_solver(Host host, const Settings& settings, std::size_t count) {
  if (settings.is_f64) return std::make_unique<Solver<double>>(host, settings, count);
  return std::make_unique<Solver<float>>(host, settings, count);
}

std::unique_ptr<Workload> make_lapack(Host host, const Settings& settings, std::size_t threads) {
  // Enough copies to time a small solve in batches, and few enough to stay in the cache.
  const auto copies = static_cast<std::size_t>(std::max(1.0, (256 << 10) / settings.bytes()));
  host.need_memory(static_cast<double>(copies + 1) * settings.bytes());
  host->allow_calls_per_reset(copies);
  openblas_set_num_threads(static_cast<int>(threads));
  describe_blas(host);
  return make_solver<LapackLoop>(host, settings, copies);
}

std::unique_ptr<Workload> make_batched(Host host, const Settings& settings, std::size_t threads) {
  threads = std::min(threads, settings.batch);
  const auto workspace_bytes = static_cast<double>(workspace_size(settings.n) * sizeof(LaneGroup));
  host.need_memory(2 * settings.bytes() / static_cast<double>(settings.n) + settings.bytes() +
                   static_cast<double>(threads) * workspace_bytes);
  host->allow_calls_per_reset(UINT32_MAX);
  host->set_environment("simd.target", batched_instruction_set());
  return make_solver<Batched>(host, settings, threads);
}

}  // namespace

std::unique_ptr<Workload> make_cpu(Host host) {
  const auto make = host.choice("method", {"lapack", "batched"}) == 0 ? make_lapack : make_batched;
  const Settings settings(host);
  host->set_work("flop", settings.flop());
  return make(host, settings, host.count("threads"));
}

}  // namespace slowdiff::kernels::gesv
