// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include <stiva/detail/runtime/memory_space.hpp>

// The kernels behind zeros, filled and clone. They see raw memory, so that a new View type costs no new
// kernel.
namespace stiva::detail {

/// Like a T to a kernel, which can then serve every type of that size and alignment.
template <std::size_t Size, std::size_t Alignment>
struct __attribute__((may_alias, aligned(Alignment))) Bytes {
  std::conditional_t<Alignment % 4 == 0, std::uint32_t, unsigned char>
      parts[Alignment % 4 == 0 ? Size / 4 : Size];
};
template <class T>
using BytesOf = Bytes<sizeof(T), alignof(T)>;

/// Runs on `exec` if that can reach the memory, and at once on the host if not.
template <class MemorySpace, class Exec, class Kernel>
void run_where_accessible(const char* label, const Exec& exec, std::size_t count, const Kernel& kernel) {
  using Index = Kokkos::IndexType<std::int64_t>;
  const auto end = static_cast<std::int64_t>(count);
  if constexpr (Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible) {
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Exec, Index>(exec, 0, end), kernel);
  } else {
    const Kokkos::DefaultHostExecutionSpace host;
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Index>(host, 0, end),
                         kernel);
    InstanceStream(host).wait();
  }
}

template <class Word>
struct FillKernel {
  Word* words;
  std::int64_t count;
  std::size_t tail_bytes;
  Word value;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < count)
      words[i] = value;
    else
      memcpy(words + count, &value, tail_bytes);
  }
};

/// `memory` is the start of a loan, and so is aligned for the widest stores.
template <class MemorySpace, class Exec, class T>
void fill(const Exec& exec, void* memory, std::size_t bytes, const T& value) {
  if (bytes == 0) return;
  using Word = std::conditional_t<16 % sizeof(T) == 0, Bytes<16, 16>, BytesOf<T>>;
  FillKernel<Word> kernel{
      static_cast<Word*>(memory), static_cast<std::int64_t>(bytes / sizeof(Word)), bytes % sizeof(Word), {}};
  for (std::size_t offset = 0; offset < sizeof(Word); offset += sizeof(T))
    std::memcpy(reinterpret_cast<unsigned char*>(&kernel.value) + offset, &value, sizeof(T));
  run_where_accessible<MemorySpace>("stiva::fill", exec, (bytes + sizeof(Word) - 1) / sizeof(Word), kernel);
}

/// A View's dimensions from the smallest stride to the largest.
struct StrideOrder {
  int rank = 0;
  int dimension[8] = {};
  std::int64_t extent[8] = {};
  std::int64_t stride[8] = {};
};

template <class View>
StrideOrder stride_order(const View& view) {
  StrideOrder order;
  order.rank = static_cast<int>(View::rank());
  if constexpr (View::rank() > 0) {
    constexpr bool is_right = std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>;
    for (int i = 0; i < order.rank; ++i) order.dimension[i] = is_right ? order.rank - 1 - i : i;
    if constexpr (std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>)
      std::sort(order.dimension, order.dimension + order.rank,
                [&](int a, int b) { return std::pair(view.stride(a), a) < std::pair(view.stride(b), b); });
    for (int i = 0; i < order.rank; ++i) {
      order.extent[i] = static_cast<std::int64_t>(view.extent(order.dimension[i]));
      order.stride[i] = static_cast<std::int64_t>(view.stride(order.dimension[i]));
    }
  }
  return order;
}

/// The layout of the same type, extents and order of dimensions, without gaps.
template <class View>
typename View::array_layout compact_layout(const View& view) {
  typename View::array_layout layout;
  const StrideOrder order = stride_order(view);
  [[maybe_unused]] std::size_t stride = 1;
  for (int i = 0; i < order.rank; ++i) {
    layout.dimension[order.dimension[i]] = static_cast<std::size_t>(order.extent[i]);
    if constexpr (std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>) {
      layout.stride[order.dimension[i]] = stride;
      stride *= std::max<std::size_t>(layout.dimension[order.dimension[i]], 1);
    }
  }
  return layout;
}

template <class Word>
struct CompactKernel {
  Word* destination;
  const Word* source;
  StrideOrder order;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    std::int64_t rest = i;
    std::int64_t offset = 0;
    for (int d = 0; d + 1 < order.rank; ++d) {
      offset += rest % order.extent[d] * order.stride[d];
      rest /= order.extent[d];
    }
    destination[i] = source[offset + rest * order.stride[order.rank - 1]];
  }
};

/// Copies `source` to memory of the same space that is laid out as compact_layout(source).
template <class Exec, class View>
void copy_compactly(const Exec& exec, void* destination, const View& source) {
  if (source.size() == 0) return;
  using Word = BytesOf<typename View::non_const_value_type>;
  using MemorySpace = typename View::memory_space;
  // Dimensions that continue one another are walked as one, so contiguous memory needs no division.
  const StrideOrder order = stride_order(source);
  StrideOrder merged{1, {}, {1}, {1}};
  for (int i = 0; i < order.rank; ++i) {
    std::int64_t& extent = merged.extent[merged.rank - 1];
    std::int64_t& stride = merged.stride[merged.rank - 1];
    if (extent == 1) stride = order.stride[i];
    if (order.stride[i] == extent * stride || order.extent[i] == 1) {
      extent *= order.extent[i];
    } else {
      merged.extent[merged.rank] = order.extent[i];
      merged.stride[merged.rank++] = order.stride[i];
    }
  }
  if constexpr (!Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible) InstanceStream(exec).wait();
  run_where_accessible<MemorySpace>(
      "stiva::clone", exec, source.size(),
      CompactKernel<Word>{static_cast<Word*>(destination), reinterpret_cast<const Word*>(source.data()),
                          merged});
}

}  // namespace stiva::detail
