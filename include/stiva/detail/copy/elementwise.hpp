// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/layout/batch_plan.hpp>

// The kernels that fill a View of any strides, or convert values into it. They depend on value types alone.

namespace stiva::detail::copying {

/// Stands in for a value in a fill, so that one kernel serves every type of this size and alignment.
template <std::size_t Size, std::size_t Alignment>
struct __attribute__((may_alias, aligned(Alignment))) Bytes {
  std::conditional_t<Alignment % 4 == 0, std::uint32_t, unsigned char>
      parts[Alignment % 4 == 0 ? Size / 4 : Size];
};

template <class T>
struct FromConstant {
  using value_type = T;
  T value;

  static FromConstant at(const std::byte* from) {
    FromConstant source;
    std::memcpy(&source.value, from, sizeof(T));
    return source;
  }
  KOKKOS_FORCEINLINE_FUNCTION T load(std::int64_t /*offset*/) const { return value; }
};

template <class From>
struct FromArray {
  using value_type = From;
  const From* values;

  static FromArray at(const std::byte* from) { return {reinterpret_cast<const From*>(from)}; }
  KOKKOS_FORCEINLINE_FUNCTION From load(std::int64_t offset) const { return values[offset]; }
};

template <class To, class Source>
struct ElementwiseKernel {
  static constexpr int slots = 4;

  To* to;
  Source source;
  BatchPlan batches;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    if (item >= batches.items.size) {
      const Offsets at = batches.rest.locate(item - batches.items.size).plus(1, batches.rest_origin);
      assign_value(to[at.x], source.load(at.y));
      return;
    }
    const Offsets at = batches.items.locate(item), slot = batches.slot;
    // All loads come before the first store, so that they are in flight together.
    const typename Source::value_type values[slots] = {source.load(at.y), source.load(at.y + slot.y),
                                                       source.load(at.y + 2 * slot.y),
                                                       source.load(at.y + 3 * slot.y)};
    for (int i = 0; i < slots; ++i) assign_value(to[at.x + i * slot.x], values[i]);
  }
};

/// For short contiguous arrays, where sending a BatchPlan and locating elements would take most of the time.
template <class To, class Source>
struct ShortRunKernel {
  static constexpr std::int64_t max_length = 1 << 18;

  To* to;
  Source source;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const { assign_value(to[i], source.load(i)); }
};

template <class To, class Source>
struct ElementwiseCode {
  static void on_host(std::byte* to, const std::byte* from, Offsets stride, std::int64_t length) {
    auto* const values = reinterpret_cast<To*>(to);
    const Source source = Source::at(from);
    if (stride.x == 1 && stride.y == 1) {
      for (std::int64_t i = 0; i < length; ++i) assign_value(values[i], source.load(i));
    } else {
      for (std::int64_t i = 0; i < length; ++i) assign_value(values[i * stride.x], source.load(i * stride.y));
    }
  }

  template <class Exec>
  static void on_device(const Exec& exec, std::byte* to, const std::byte* from, const Plan& plan) {
    const char* const label = std::is_same_v<Source, FromConstant<To>> ? "stiva::fill" : "stiva::convert";
    using Short = ShortRunKernel<To, Source>;
    if (plan.rank == 1 && plan.stride[0].x == 1 && plan.stride[0].y == 1 && plan.size <= Short::max_length)
      return Kokkos::parallel_for(label, Range<Exec>(exec, 0, plan.size),
                                  Short{reinterpret_cast<To*>(to), Source::at(from)});
    using Kernel = ElementwiseKernel<To, Source>;
    const BatchPlan batches = make_batch_plan(plan, {1, Kernel::slots, Kernel::slots, true});
    Kokkos::parallel_for(label, Range<Exec>(exec, 0, batches.items.size + batches.rest.size),
                         Kernel{reinterpret_cast<To*>(to), Source::at(from), batches});
  }

  static Elementwise erased() {
    Elementwise code{on_host, nullptr, AssignedFrom<To, typename Source::value_type>};
    if constexpr (is_device<DeviceExec>) code.on_device = on_device<DeviceExec>;
    return code;
  }
};

template <class T>
Elementwise filler() {
  using Word = Bytes<sizeof(T), alignof(T)>;
  return ElementwiseCode<Word, FromConstant<Word>>::erased();
}

template <class To, class From>
Elementwise converter() {
  return ElementwiseCode<To, FromArray<From>>::erased();
}

}  // namespace stiva::detail::copying
