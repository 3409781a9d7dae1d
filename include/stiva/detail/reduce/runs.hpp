// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <Kokkos_Macros.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/layout/plan.hpp>

// The runs of elements that operations add. A run is never empty, and has length(), first_x(), first_y(),
// least_y_where(test), for a test that some element passes, and fold(folds...), which makes one pass for all
// of its Folds.

namespace stiva::detail::reduction {

/// Prefetches `Count` elements, 4 KiB ahead. A CPU on its own loads only as far ahead as its instruction
/// window reaches, and the arithmetic fills that window.
template <int Count, class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch_beyond([[maybe_unused]] const T* first) {
  KOKKOS_IF_ON_HOST((
      constexpr std::size_t distance = 4096, line = 64;
      for (std::size_t offset = distance; offset < distance + Count * sizeof(T); offset += line) {
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(first) + offset));
      }))
}

template <class Op>
struct Source {
  using X = typename Op::Element;
  using Y = std::conditional_t<Op::has_second_view, X, std::int64_t>;

  const X* x = nullptr;
  const X* y = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Y y_at(std::int64_t offset) const {
    if constexpr (Op::has_second_view) {
      return y[offset];
    } else {
      return offset;
    }
  }
};

template <class F, class X, class Y>
KOKKOS_FORCEINLINE_FUNCTION void fold_in(F& fold, const X& x, const Y& y) {
  fold.value = F::Monoid::combine(fold.value, fold.term(x, y));
}

/// N elements in registers. They are all loaded before the first is used.
template <class Op, int N>
struct Batch {
  typename Source<Op>::X x[N];
  typename Source<Op>::Y y[N];

  KOKKOS_FORCEINLINE_FUNCTION static Batch load(const Source<Op>& source, Offsets at, const Offsets& step) {
    Batch batch;
    for (int i = 0; i < N; ++i) {
      batch.x[i] = source.x[at.x + i * step.x];
      batch.y[i] = source.y_at(at.y + i * step.y);
    }
    return batch;
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length() const { return N; }
  KOKKOS_FORCEINLINE_FUNCTION auto first_x() const { return x[0]; }
  KOKKOS_FORCEINLINE_FUNCTION auto first_y() const { return y[0]; }

  template <class Test>
  KOKKOS_FORCEINLINE_FUNCTION auto least_y_where(const Test& test) const {
    // The last y is the greatest, but those of one pack may lie further apart than the packs do.
    auto found = y[N - 1];
    for (int i = N - 2; i >= 0; --i) found = test(x[i]) && y[i] < found ? y[i] : found;
    return found;
  }

  template <class... F>
  KOKKOS_FORCEINLINE_FUNCTION void fold(F&... folds) const {
    ((folds.value = folds.term(x[0], y[0])), ...);
    for (int i = 1; i != N; ++i) (fold_in(folds, x[i], y[i]), ...);
  }
};

/// N accumulators for one Fold. Their number, not the width of the CPU's vectors, fixes the order of
/// additions.
template <class F, int N>
struct Lanes {
  F& fold;
  typename F::Monoid::Value values[N];

  KOKKOS_FORCEINLINE_FUNCTION explicit Lanes(F& whole) : fold(whole) {}

  template <class X, class Y>
  KOKKOS_FORCEINLINE_FUNCTION void start(int lane, const X& x, const Y& y) {
    values[lane] = fold.term(x, y);
  }
  template <class X, class Y>
  KOKKOS_FORCEINLINE_FUNCTION void add(int lane, const X& x, const Y& y) {
    values[lane] = F::Monoid::combine(values[lane], fold.term(x, y));
  }

  template <int Left = N>
  KOKKOS_FORCEINLINE_FUNCTION void join() {
    if constexpr (Left == 1) {
      fold.value = values[0];
    } else {
      STIVA_DETAIL_LANE_LOOP
      for (int lane = 0; lane < Left / 2; ++lane) {
        values[lane] = F::Monoid::combine(values[lane], values[lane + Left / 2]);
      }
      join<Left / 2>();
    }
  }
};

/// Elements that a CPU reads from memory, `stride` apart. In a contiguous run that is 1 in each View.
template <class Op, bool Contiguous>
struct MemoryRun {
  Source<Op> source;
  Offsets at;
  Offsets stride;
  std::int64_t count;

  KOKKOS_FORCEINLINE_FUNCTION auto x(std::int64_t i) const {
    return source.x[at.x + i * (Contiguous ? 1 : stride.x)];
  }
  KOKKOS_FORCEINLINE_FUNCTION auto y(std::int64_t i) const {
    return source.y_at(at.y + i * (Contiguous && Op::has_second_view ? 1 : stride.y));
  }

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length() const { return count; }
  KOKKOS_FORCEINLINE_FUNCTION auto first_x() const { return x(0); }
  KOKKOS_FORCEINLINE_FUNCTION auto first_y() const { return y(0); }

  template <class Test>
  KOKKOS_FORCEINLINE_FUNCTION auto least_y_where(const Test& test) const {
    // First skip whole vectors that have no match.
    constexpr int lanes = 32;
    std::int64_t i = 0;
    for (; i + lanes < count; i += lanes) {
      decltype(test(x(0))) any = 0;
      STIVA_DETAIL_LANE_LOOP
      for (int lane = 0; lane < lanes; ++lane) any |= test(x(i + lane));
      if (any) break;
    }
    while (i + 1 < count && !test(x(i))) ++i;
    return y(i);
  }

  template <class... F>
  KOKKOS_FORCEINLINE_FUNCTION void fold(F&... folds) const {
    // Four vectors of 32 bytes hide the latency of an addition; several Folds must share the registers.
    constexpr std::size_t bytes = (sizeof(folds.value) + ...);
    constexpr int lanes = !Contiguous ? (bytes > 8 ? 2 : 4) : bytes > 8 ? 8 : bytes > 4 ? 16 : 128 / bytes;
    fold_in_lanes<lanes>(Lanes<F, lanes>(folds)...);
    for (std::int64_t i = count & -std::int64_t{lanes}; i < count; ++i) (fold_in(folds, x(i), y(i)), ...);
  }

  template <int N, class... L>
  KOKKOS_FORCEINLINE_FUNCTION void fold_in_lanes(L&&... lanes) const {
    if (count < N) return;
    STIVA_DETAIL_LANE_LOOP
    for (int lane = 0; lane < N; ++lane) (lanes.start(lane, x(lane), y(lane)), ...);
    for (std::int64_t i = N; i + N <= count; i += N) {
      if constexpr (Contiguous) prefetch_beyond<N>(source.x + at.x + i);
      STIVA_DETAIL_LANE_LOOP
      for (int lane = 0; lane < N; ++lane) (lanes.add(lane, x(i + lane), y(i + lane)), ...);
    }
    (lanes.join(), ...);
  }
};

}  // namespace stiva::detail::reduction
