#include "kernels/gesv/batched.hpp"

#include <doctest/doctest.h>
#include <hwy/targets.h>

#include "kernels/gesv/systems.hpp"
#include "tests/kernels/fake_host.hpp"

using namespace slowdiff::kernels;
using namespace slowdiff::kernels::gesv;

namespace {

template <class T>
Systems<T> make_systems(std::size_t n, std::size_t batch) {
  const FakeHost host("gesv", {{"n", std::to_string(n)}, {"batch", std::to_string(batch)}});
  return Systems<T>(Settings(Host(host.table())));
}

template <class T>
std::optional<ZeroPivot> solve(const Systems<T>& systems, std::vector<T>& solutions) {
  std::vector<LaneGroup> workspace(workspace_size(systems.n));
  solutions.resize(systems.right_sides.size());
  return solve_batched({systems.n, systems.batch, systems.matrices.data(),
                        systems.right_sides.data(), solutions.data()},
                       workspace.data());
}

template <class T>
double residual(const Systems<T>& systems) {
  std::vector<T> solutions;
  REQUIRE_FALSE(solve(systems, solutions));
  return systems.worst_residual(solutions.data());
}

// Runs `test` with each instruction set that this CPU has.
template <class Test>
void for_each_target(Test test) {
  for (auto left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);
    const std::string target = batched_instruction_set();
    CAPTURE(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace

TEST_CASE_TEMPLATE("the batched solver is right for any n and any batch", T, float, double) {
  for_each_target([] {
    for (std::size_t n = 1; n <= 34; ++n) CHECK(residual(make_systems<T>(n, 1 + n * 7 % 19)) < 3);
    CHECK(residual(make_systems<T>(101, 2)) < 3);
  });
}

TEST_CASE_TEMPLATE("the batched solver takes the largest pivot in each lane", T, float, double) {
  // Only one element of each column is not tiny, in a row that differs from lane to lane.
  constexpr std::size_t n = 13;
  Systems<T> systems = make_systems<T>(n, 20);
  for (T& value : systems.matrices) value *= T(1e-15);
  for (std::size_t column = 0; column < systems.batch * n; ++column) {
    systems.matrices[column * n + (column * 5 + column / n) % n] = -1;
  }
  for_each_target([&] { CHECK(residual(systems) < 3); });
}

TEST_CASE_TEMPLATE("the batched solver names a singular matrix", T, float, double) {
  Systems<T> systems = make_systems<T>(6, 20);
  std::fill_n(&systems.matrices[17 * 36 + 2 * 6], 6, T{0});
  for_each_target([&] {
    std::vector<T> solutions;
    const ZeroPivot found = solve(systems, solutions).value();
    CHECK(found.matrix == 17);
    CHECK(found.pivot == 3);
  });
}
