// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <stiva/detail/layout/batch_plan.hpp>
#include <stiva/detail/reduce/runs.hpp>

namespace stiva::detail::reduction {

/// Reads a BatchPlan's items. Each is about 64 bytes, all in flight at once.
template <class Op>
struct Reader {
  using State = typename Op::State;
  using T = typename Op::Element;

  static constexpr int views = Op::has_second_view ? 2 : 1;
  static constexpr int pack_width = sizeof(T) < 16 ? 16 / sizeof(T) : 1;
  static constexpr int packs = sizeof(T) == 1 ? 2 : 4 / views;
  static constexpr int singles = (sizeof(T) > 8 ? 4 : sizeof(T) == 8 ? 8 : 16) / views;

  struct alignas(16) Pack {
    T values[pack_width];
  };

  Source<Op> source;
  BatchPlan batches;

  Reader(const Source<Op>& from, const Plan& plan)
      : source(from), batches(make_batch_plan(plan, {pack_width, packs, singles, Op::has_second_view})) {}

  std::int64_t items() const { return batches.items.size + batches.rest.size; }

  KOKKOS_FORCEINLINE_FUNCTION State read(const Offsets& origin, int first, int step) const {
    const Source<Op> from{source.x + origin.x, Op::has_second_view ? source.y + origin.y : nullptr};
    State state = Op::start();
    if (pack_width > 1 && batches.is_packed) {
      const auto addresses =
          reinterpret_cast<std::uintptr_t>(from.x) | reinterpret_cast<std::uintptr_t>(from.y);
      // Alignment changes how a pack is loaded, never which elements it holds.
      const bool is_aligned = batches.keeps_alignment && addresses % sizeof(Pack) == 0;
      for (std::int64_t item = first; item < batches.items.size; item += step) {
        const Offsets at = batches.items.locate(item);
        Op::add(state, is_aligned ? load_packs<true>(from, at) : load_packs<false>(from, at));
      }
    } else {
      for (std::int64_t item = first; item < batches.items.size; item += step) {
        Op::add(state, Batch<Op, singles>::load(from, batches.items.locate(item), batches.slot));
      }
    }
    // The last threads had the fewest items.
    for (std::int64_t n = step - 1 - first; n < batches.rest.size; n += step) {
      Op::add(state, Batch<Op, 1>::load(from, batches.rest.locate(n).plus(1, batches.rest_origin), {}));
    }
    return state;
  }

  template <bool Aligned>
  KOKKOS_FORCEINLINE_FUNCTION static void load_pack(const T* from, T* to) {
    if constexpr (Aligned) {
      const Pack pack = *reinterpret_cast<const Pack*>(from);
      for (int i = 0; i < pack_width; ++i) to[i] = pack.values[i];
    } else {
      for (int i = 0; i < pack_width; ++i) to[i] = from[i];
    }
  }

  template <bool Aligned>
  KOKKOS_FORCEINLINE_FUNCTION auto load_packs(const Source<Op>& from, const Offsets& first) const {
    Batch<Op, packs * pack_width> batch;
    for (int p = 0; p < packs; ++p) {
      const Offsets at = first.plus(p, batches.slot);
      load_pack<Aligned>(from.x + at.x, batch.x + p * pack_width);
      if constexpr (Op::has_second_view) {
        load_pack<Aligned>(from.y + at.y, batch.y + p * pack_width);
      } else {
        for (int i = 0; i < pack_width; ++i) batch.y[p * pack_width + i] = at.y + i * batches.y_in_pack;
      }
    }
    return batch;
  }
};

}  // namespace stiva::detail::reduction
