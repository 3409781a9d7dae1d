// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/faults.hpp>
#include <stiva/detail/layout/plan.hpp>
#include <stiva/detail/layout/sequence.hpp>

// Reductions of segments are balanced along the merge path, which lists each segment's elements and then its
// end. Every part, a team or a task, takes an equal stretch of that path. A segment that runs through several
// parts leaves a carry in each, and the part in which it ends is given their join afterwards.
//
// Terms say what the elements are. They have a State, an Element and an Output, start(), join(state, other),
// and:
//
//   load(segment, index)                       one Element, on a GPU
//   add_loaded<N>(state, elements, index)      adds N of those, of which the first has that index
//   reduce(segment, begin, end)                the State of a range, on a CPU
//   output_of(state, has_values, faults)

namespace stiva::detail::reduction {

/// Stands for the number of elements where a functor supplies them. Adding to it does not overflow.
inline constexpr std::int64_t unknown_count = std::int64_t{1} << 61;

/// Whatever the offsets are, each result stays within the elements and the segments, and each segment ends in
/// just one part, which checks it.
template <class Index>
struct MergePath {
  Sequence<Index> offsets;
  std::int64_t elements;

  KOKKOS_FORCEINLINE_FUNCTION std::int64_t segments() const { return offsets.size - 1; }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t offset(std::int64_t i) const {
    return static_cast<std::int64_t>(offsets[i]);
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t start_of(std::int64_t segment) const {
    return Kokkos::clamp<std::int64_t>(offset(segment), 0, elements);
  }
  /// Where on the path a segment starts.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t position_of(std::int64_t segment) const {
    return Kokkos::max<std::int64_t>(start_of(segment) - start_of(0), 0) + segment;
  }
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t length() const { return position_of(segments()); }
  /// A bound on length() that reads no offsets, for the host.
  std::int64_t max_length() const { return elements + segments(); }

  /// The element at a position, which lies in that segment. It is between the first offset and the last.
  KOKKOS_FORCEINLINE_FUNCTION std::int64_t element_at(std::int64_t position, std::int64_t segment) const {
    return Kokkos::max(Kokkos::min(start_of(0) + position - segment, start_of(segments())), start_of(0));
  }

  /// The number of segments that have ended before a position.
  KOKKOS_FUNCTION std::int64_t segment_at(std::int64_t position) const {
    if (position >= length()) return segments();
    std::int64_t low = 0;
    for (std::int64_t high = segments(); low < high;) {
      const std::int64_t middle = low + (high - low) / 2;
      if (position_of(middle + 1) <= position)
        low = middle + 1;
      else
        high = middle;
    }
    return low;
  }
};

template <class State>
struct Carry {
  State head;               ///< this part's share of the first segment that ends in it
  State tail;               ///< its share of the segment that it leaves open
  std::int64_t segment;     ///< of the head; -1 if none ends here, or if this is the first part
  std::int64_t first_part;  ///< in which that segment starts
};

/// One reduction of segments. It is also the Work (grid.hpp) of joining the carries, with an output per part.
template <class Terms, class Index>
struct SegmentJob : Terms {
  using State = typename Terms::State;
  static constexpr bool has_one_output = false;

  MergePath<Index> path;
  Sequence<typename Terms::Output> out;
  Faults faults;
  Carry<State>* carries = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION void store(std::int64_t segment, const State& state) const {
    out[segment] = this->output_of(state, path.offset(segment) < path.offset(segment + 1), faults);
  }
  /// `first` is the first segment that ends in the part.
  KOKKOS_FORCEINLINE_FUNCTION void end_segment(std::int64_t part, std::int64_t first, std::int64_t segment,
                                               const State& state) const {
    if (part > 0 && segment == first)
      carries[part].head = state;
    else
      store(segment, state);
  }

  /// Reports the first bad offset of `first` to `last`.
  KOKKOS_FORCEINLINE_FUNCTION void report_offset(std::int64_t first, std::int64_t last) const {
    std::int64_t i = first;
    while (i < last && path.offset(i) == path.start_of(i) &&
           (i == first || path.offset(i) >= path.offset(i - 1)))
      ++i;
    const auto kind = path.offset(i) == path.start_of(i) ? Fault::FallingOffset
                      : path.elements == unknown_count   ? Fault::UnusableOffset
                                                         : Fault::Offset;
    faults.report({kind, {i, path.offset(i), path.elements}});
  }

  /// Of the segments [first, last) that end in a part, the one whose state goes to its head.
  KOKKOS_FORCEINLINE_FUNCTION static std::int64_t head_of(std::int64_t part, std::int64_t first,
                                                          std::int64_t last) {
    return part > 0 && first < last ? first : -1;
  }
  KOKKOS_FORCEINLINE_FUNCTION void close(std::int64_t part, std::int64_t share, std::int64_t head,
                                         const State& tail) const {
    carries[part].tail = tail;
    carries[part].segment = head;
    carries[part].first_part = head < 0 ? part : path.position_of(head) / share;
  }

  KOKKOS_FORCEINLINE_FUNCTION State accumulate(std::int64_t part, int first, int step) const {
    const Carry<State>& carry = carries[part];
    State state = first == 0 && carry.segment >= 0 ? carry.head : this->start();
    for (std::int64_t other = carry.first_part + first; other < part; other += step)
      this->join(state, carries[other].tail);
    return state;
  }
  KOKKOS_FORCEINLINE_FUNCTION void finish(std::int64_t part, const State& state) const {
    if (carries[part].segment >= 0) store(carries[part].segment, state);
  }
};

}  // namespace stiva::detail::reduction
