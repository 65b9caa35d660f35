#include "kernels/gesv/systems.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/common/random.hpp"

namespace slowdiff::kernels::gesv {
namespace {

template <class T>
std::vector<T> random_values(std::size_t count, std::uint64_t seed) {
  Random random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(2 * random.uniform() - 1);
  return values;
}

template <class T>
double largest_magnitude(const T* values, std::size_t count) {
  double largest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (!std::isfinite(values[i])) return std::numeric_limits<double>::infinity();
    largest = std::max<double>(largest, std::abs(values[i]));
  }
  return largest;
}

template <class T>
double residual(std::size_t n, const T* matrix, const T* right_side, const T* solution) {
  const double solution_norm = largest_magnitude(solution, n);
  if (std::isinf(solution_norm)) return solution_norm;

  std::vector<double> errors(right_side, right_side + n), row_sums(n);
  for (std::size_t column = 0; column < n; ++column) {
    for (std::size_t row = 0; row < n; ++row) {
      const double value = matrix[column * n + row];
      errors[row] -= value * solution[column];
      row_sums[row] += std::abs(value);
    }
  }
  const double scale =
      largest_magnitude(row_sums.data(), n) * solution_norm + largest_magnitude(right_side, n);
  return largest_magnitude(errors.data(), n) / scale / std::numeric_limits<T>::epsilon();
}

}  // namespace

Settings::Settings(Host host)
    : n(host.count("n")),
      batch(host.count("batch")),
      is_f64(host.text("dtype") == "f64"),
      singular(host.text("matrix") == "singular") {}

double Settings::bytes() const {
  const auto order = static_cast<double>(n);
  return static_cast<double>(batch) * order * (order + 1) * (is_f64 ? 8 : 4);
}

double Settings::flop() const {
  const auto order = static_cast<double>(n);
  return static_cast<double>(batch) * order * order * (order * 2 / 3 + 2);
}

template <class T>
Systems<T>::Systems(const Settings& settings)
    : n(settings.n),
      batch(settings.batch),
      matrices(random_values<T>(batch * n * n, 1)),
      right_sides(random_values<T>(batch * n, 2)) {
  if (n > 1) {
    for (std::size_t column = 0; column < batch * n; ++column)
      matrices[column * n + column % n] = 0;
  }
  if (settings.singular) std::fill_n(matrices.rbegin(), n, T{0});
}

template <class T>
double Systems<T>::worst_residual(const T* solutions) const {
  double worst = 0;
  for (std::size_t i = 0; i < batch; ++i) {
    worst =
        std::max(worst, residual(n, &matrices[i * n * n], &right_sides[i * n], solutions + i * n));
  }
  return worst;
}

template <class T>
double Systems<T>::verify(const T* solutions) const {
  const double worst = worst_residual(solutions);
  // Partial pivoting stays well below this; a wrong solution gives millions.
  const std::size_t allowed = 16 + n;
  if (worst <= static_cast<double>(allowed)) return worst;
  throw std::runtime_error("wrong result: the residual is " + std::to_string(worst) +
                           " units of rounding, and at most " + std::to_string(allowed) +
                           " are allowed");
}

template struct Systems<float>;
template struct Systems<double>;

void throw_singular(std::size_t matrix, std::size_t pivot) {
  throw std::runtime_error("matrix " + std::to_string(matrix) + " is singular: pivot " +
                           std::to_string(pivot) + " is zero");
}

}  // namespace slowdiff::kernels::gesv
