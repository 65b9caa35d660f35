#include "kernels/gesv/batched.hpp"

#include <algorithm>
#include <bit>

// Highway compiles this file once for each instruction set. Vectors whose size is unknown at
// compile time cannot be kept in arrays, and SSSE3 would only cost build time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gesv/batched.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// Arrays of vectors stay in registers only if the loops over them are unrolled.
#define UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace slowdiff::kernels::gesv::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR
// A vector whose 128-bit block i is read from sources[i * lanes in a block] + offset.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(D d, const T* const* sources, std::size_t offset) {
  if constexpr (hn::MaxLanes(D()) * sizeof(T) == 16) {
    return hn::LoadU(d, sources[0] + offset);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, sources + hn::MaxLanes(half), offset),
                       load_blocks(half, sources, offset));
  }
}

// Transposes the square that the vectors form within each 128-bit block.
template <class D, std::size_t side>
HWY_INLINE void transpose_blocks(D d, hn::Vec<D> (&rows)[side]) {
  UNROLLED for (std::size_t round = 1; round < side; round *= 2) {
    hn::Vec<D> mixed[side];
    UNROLLED for (std::size_t i = 0; i < side / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, rows[i], rows[i + side / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(d, rows[i], rows[i + side / 2]);
    }
    UNROLLED for (std::size_t i = 0; i < side; ++i) rows[i] = mixed[i];
  }
}
#endif

// Gaussian elimination on [A | b], column-major, where each element is a vector that holds one
// system per lane. Columns are eliminated a panel at a time, so that the update of the rest does
// several multiplications for each load and store. It is the pivot rows that are scaled, as in
// Crout's method, and the diagonal keeps the pivots' reciprocals.
template <class T>
class LaneSolver {
  using D = hn::CappedTag<T, sizeof(LaneGroup) / sizeof(T)>;
  using V = hn::Vec<D>;
  using Index = hwy::MakeSigned<T>;
  static constexpr D d{};
  static constexpr hn::RebindToSigned<D> index{};
  // As many as the registers hold.
  static constexpr std::size_t panel_width = 4, unknowns_at_once = 6;
  static constexpr std::size_t columns_at_once = hn::MaxLanes(D()) * sizeof(T) == 64 ? 4 : 3;

 public:
  static constexpr std::size_t lanes = hn::MaxLanes(D());

  LaneSolver(const Batch<T>& batch, LaneGroup* workspace)
      : batch_(batch), n_(batch.n), elements_(reinterpret_cast<T*>(workspace)) {}

  // Solves the systems from `first` on, as many as there are lanes.
  std::optional<ZeroPivot> solve(std::size_t first) {
    pack(batch_.matrices, n_ * n_, first, at(0, 0));
    pack(batch_.right_sides, n_, first, at(0, n_));
    prefetched_ = (first + lanes) * n_ * n_;
    prefetch_end_ = std::min(first + 2 * lanes, batch_.count) * n_ * n_;

    std::size_t k = 0;
    for (; k + panel_width <= n_ && !zero_pivot_; k += panel_width) eliminate<panel_width>(k);
    for (; k + 2 <= n_ && !zero_pivot_; k += 2) eliminate<2>(k);
    for (; k < n_ && !zero_pivot_; ++k) eliminate<1>(k);
    if (zero_pivot_) return ZeroPivot{first + zero_pivot_->matrix, zero_pivot_->pivot};
    for (; k >= unknowns_at_once; k -= unknowns_at_once) substitute_back<unknowns_at_once>(k);
    for (; k > 0; --k) substitute_back<1>(k);
    unpack(first);
    return std::nullopt;
  }

 private:
  // For each lane, how far into a column its pivot row lies.
  using PivotOffsets = std::size_t[lanes];

  HWY_INLINE T* at(std::size_t row, std::size_t column) const {
    return elements_ + (column * n_ + row) * lanes;
  }

  // Interleaves `size` elements of each system. Spare lanes repeat the last system.
  void pack(const T* systems, std::size_t size, std::size_t first, T* out) const {
    const T* sources[lanes];
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      sources[lane] = systems + std::min(first + lane, batch_.count - 1) * size;
    }
    std::size_t done = 0;
#if HWY_TARGET != HWY_SCALAR
    constexpr std::size_t side = 16 / sizeof(T);
    for (; done + side <= size; done += side) {
      V rows[side];
      UNROLLED for (std::size_t i = 0; i < side; ++i) rows[i] = load_blocks(d, sources + i, done);
      transpose_blocks(d, rows);
      UNROLLED for (std::size_t i = 0; i < side; ++i)
          hn::Store(rows[i], d, out + (done + i) * lanes);
    }
#endif
    for (; done < size; ++done) {
      for (std::size_t lane = 0; lane < lanes; ++lane)
        out[done * lanes + lane] = sources[lane][done];
    }
  }

  void unpack(std::size_t first) const {
    for (std::size_t lane = 0; lane < std::min(lanes, batch_.count - first); ++lane) {
      T* solution = batch_.solutions + (first + lane) * n_;
      for (std::size_t row = 0; row < n_; ++row) solution[row] = at(row, n_)[lane];
    }
  }

  template <std::size_t width>
  void eliminate(std::size_t k) {
    PivotOffsets pivots[width];
    factor_panel<width>(k, pivots);
    UNROLLED for (std::size_t i = 0; i < width; ++i) swap_rows(k + i, pivots[i], k + width, n_ + 1);
    std::size_t column = k + width;
    for (; column + columns_at_once <= n_ + 1; column += columns_at_once) {
      prefetch();
      update<width, columns_at_once>(k, column);
    }
    for (; column < n_; column += 2) update<width, 2>(k, column);
    if (column == n_) update<width, 1>(k, column);
  }

  // Brings the panel's columns up to date one by one, and chooses the pivot of each.
  template <std::size_t width, std::size_t step = 0>
  HWY_INLINE void factor_panel(std::size_t k, PivotOffsets* pivots) {
    const std::size_t j = k + step;
    // The last bits of a magnitude give way to its row's number, so one maximum finds both.
    const V magnitude_bits = hn::BitCast(d, hn::Set(index, hwy::LimitsMax<Index>() & ~row_bits_));
    auto row = hn::Set(index, static_cast<Index>(j));
    V best = hn::Zero(d);
    update<step, 1>(k, j, [&](V value) HWY_ATTR {
      best = hn::Max(best, hn::OrAnd(hn::BitCast(d, row), value, magnitude_bits));
      row = hn::Add(row, hn::Set(index, 1));
    });
    HWY_ALIGN Index rows[lanes];
    hn::Store(hn::And(hn::BitCast(index, best), hn::Set(index, row_bits_)), index, rows);
    UNROLLED for (std::size_t lane = 0; lane < lanes; ++lane) pivots[step][lane] =
        rows[lane] * lanes;
    swap_rows(j, pivots[step], k, k + width);

    const V pivot = hn::Load(d, at(j, j));
    hn::Store(hn::Div(hn::Set(d, 1), pivot), d, at(j, j));
    const auto zero = hn::Eq(pivot, hn::Zero(d));
    if (HWY_UNLIKELY(!hn::AllFalse(d, zero) && !zero_pivot_)) {
      zero_pivot_ = {static_cast<std::size_t>(hn::FindFirstTrue(d, zero)), j + 1};
    }
    prefetch();
    if constexpr (step + 1 < width) factor_panel<width, step + 1>(k, pivots);
  }

  // Swaps `row` with each lane's pivot row, in a range of columns. Moving single lanes is faster
  // than blending whole vectors.
  HWY_INLINE void swap_rows(std::size_t row, const PivotOffsets& pivots, std::size_t first_column,
                            std::size_t end_column) const {
    // So many offsets stay in registers. They are a local copy, which no store can reach.
    constexpr std::size_t part = std::min<std::size_t>(lanes, 32 / sizeof(T));
    const hn::CappedTag<T, part> few;
    const std::size_t stride = n_ * lanes;
    UNROLLED for (std::size_t first = 0; first < lanes; first += part) {
      std::size_t offsets[part];
      UNROLLED for (std::size_t lane = 0; lane < part; ++lane) offsets[lane] = pivots[first + lane];
      T* own = at(row, first_column) + first;
      for (T *column = at(0, first_column) + first, *end = at(0, end_column) + first; column != end;
           column += stride, own += stride) {
        T pivot_row[part];
        UNROLLED for (std::size_t lane = 0; lane < part; ++lane) pivot_row[lane] =
            column[offsets[lane] + lane];
        UNROLLED for (std::size_t lane = 0; lane < part; ++lane) column[offsets[lane] + lane] =
            own[lane];
        hn::Store(hn::LoadU(few, pivot_row), few, own);
      }
    }
  }

  // Fetches a little more of the next matrices, so that packing them does not wait for memory.
  HWY_INLINE void prefetch() {
    constexpr std::size_t line = 64 / sizeof(T);
    const std::size_t end =
        std::min(prefetched_ + (2 + lanes * sizeof(T) / 4) * line, prefetch_end_);
    for (; prefetched_ < end; prefetched_ += line) {
      __builtin_prefetch(batch_.matrices + prefetched_, 0, 1);
    }
  }

  struct Ignore {
    HWY_INLINE void operator()(V /*value*/) const {}
  };

  // Applies the panel at k to `columns` columns from `first`. `visit` sees the first of those, from
  // below the panel's pivot rows.
  template <std::size_t width, std::size_t columns, class Visit = Ignore>
  HWY_INLINE void update(std::size_t k, std::size_t first, Visit visit = {}) const {
    const std::size_t stride = n_ * lanes;
    const T* multipliers = at(k, k);
    T* targets = at(k, first);
    V upper[columns][std::max<std::size_t>(width, 1)];
    // Subtracts the first `count` pivot rows from the current row, in one column.
    const auto reduce = [&](std::size_t column, std::size_t count) HWY_ATTR {
      V value = hn::Load(d, targets + column * stride);
      UNROLLED for (std::size_t i = 0; i < count; ++i) {
        value = hn::NegMulAdd(hn::Load(d, multipliers + i * stride), upper[column][i], value);
      }
      return value;
    };

    UNROLLED for (std::size_t row = 0; row < width; ++row, multipliers += lanes, targets += lanes) {
      UNROLLED for (std::size_t column = 0; column < columns; ++column) {
        upper[column][row] = hn::Mul(reduce(column, row), hn::Load(d, multipliers + row * stride));
        hn::Store(upper[column][row], d, targets + column * stride);
      }
    }
    for (const T* end = at(n_, k); multipliers != end; multipliers += lanes, targets += lanes) {
      V values[columns];
      UNROLLED for (std::size_t column = 0; column < columns; ++column) values[column] =
          reduce(column, width);
      UNROLLED for (std::size_t column = 0; column < columns; ++column) {
        if (width > 0) hn::Store(values[column], d, targets + column * stride);
      }
      visit(values[0]);
    }
  }

  // Takes the last `width` of the unknowns before `end` out of the rows above them.
  template <std::size_t width>
  HWY_INLINE void substitute_back(std::size_t end) const {
    const std::size_t stride = n_ * lanes;
    const T* upper = at(end - 1, end - 1);
    T* target = at(end - 1, n_);
    V known[width];
    const auto reduce = [&](std::size_t count) HWY_ATTR {
      V value = hn::Load(d, target);
      UNROLLED for (std::size_t i = 0; i < count; ++i) {
        value = hn::NegMulAdd(hn::Load(d, upper - i * stride), known[i], value);
      }
      hn::Store(value, d, target);
      upper -= lanes;
      target -= lanes;
      return value;
    };
    UNROLLED for (std::size_t i = 0; i < width; ++i) known[i] = reduce(i);
    for (std::size_t row = width; row < end; ++row) reduce(width);
  }

  const Batch<T> batch_;
  const std::size_t n_;
  T* const elements_;
  const Index row_bits_ = static_cast<Index>(std::bit_ceil(n_) - 1);
  std::size_t prefetched_ = 0, prefetch_end_ = 0;  // in elements of batch_.matrices
  std::optional<ZeroPivot> zero_pivot_;            // its `matrix` is a lane
};

template <class T>
std::optional<ZeroPivot> solve_all(const Batch<T>& batch, LaneGroup* workspace) {
  LaneSolver<T> solver(batch, workspace);
  for (std::size_t first = 0; first < batch.count; first += solver.lanes) {
    if (const auto zero_pivot = solver.solve(first)) return zero_pivot;
  }
  return std::nullopt;
}

// Highway dispatches only plain functions.
std::optional<ZeroPivot> solve_f32(const Batch<float>& batch, LaneGroup* workspace) {
  return solve_all(batch, workspace);
}

std::optional<ZeroPivot> solve_f64(const Batch<double>& batch, LaneGroup* workspace) {
  return solve_all(batch, workspace);
}

const char* target_name() {
  return hwy::TargetName(HWY_TARGET);
}

}  // namespace slowdiff::kernels::gesv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slowdiff::kernels::gesv {

HWY_EXPORT(solve_f32);
HWY_EXPORT(solve_f64);
HWY_EXPORT(target_name);

std::optional<ZeroPivot> solve_batched(const Batch<float>& batch, LaneGroup* workspace) {
  return HWY_DYNAMIC_DISPATCH(solve_f32)(batch, workspace);
}

std::optional<ZeroPivot> solve_batched(const Batch<double>& batch, LaneGroup* workspace) {
  return HWY_DYNAMIC_DISPATCH(solve_f64)(batch, workspace);
}

const char* batched_instruction_set() {
  return HWY_DYNAMIC_DISPATCH(target_name)();
}

}  // namespace slowdiff::kernels::gesv
#endif
