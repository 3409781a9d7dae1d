// SPDX-License-Identifier: Apache-2.0
#include <array>
#include <cstdint>
#include <string>

#include <stiva/deep_copy.hpp>
#include <stiva/host_access.hpp>
#include <stiva/reduce.hpp>

#include "support/backend.hpp"

namespace stiva::perf {
namespace {

using Device = Exec::memory_space;
using Pinned = Kokkos::SharedHostPinnedSpace;
using Kokkos::HostSpace;
using Index = Kokkos::IndexType<std::int64_t>;

constexpr std::int64_t mebibyte = 1 << 20;

/// Exact in a float, and not periodic in a power of two.
KOKKOS_INLINE_FUNCTION std::int64_t number_at(std::int64_t offset) { return offset % 1'000'003 + 1; }

/// Each element holds the number_at of its offset.
template <class T, class Space>
Kokkos::View<T*, Space> numbered(std::int64_t count) {
  const Kokkos::View<T*, Space> view(Kokkos::view_alloc("numbered", Kokkos::WithoutInitializing), count);
  Kokkos::parallel_for(
      "number", Kokkos::RangePolicy<typename Space::execution_space, Index>(0, count),
      KOKKOS_LAMBDA(std::int64_t i) { view(i) = static_cast<T>(number_at(i)); });
  Kokkos::fence();
  return view;
}

/// Where the elements of a dense array, first index fastest, lie in a numbered one.
struct Origin {
  Kokkos::Array<std::int64_t, 3> extent;
  Kokkos::Array<std::int64_t, 3> stride = {1, 0, 0};
  std::int64_t first = 0;
};

template <class Space, class T>
bool holds_numbers(const T* values, const Origin& origin) {
  std::int64_t wrong = 0;
  Kokkos::parallel_reduce(
      "check",
      Kokkos::RangePolicy<typename Space::execution_space, Index>(
          0, origin.extent[0] * origin.extent[1] * origin.extent[2]),
      KOKKOS_LAMBDA(std::int64_t n, std::int64_t& count) {
        const std::int64_t rest = n / origin.extent[0];
        const std::int64_t offset = origin.first + n % origin.extent[0] * origin.stride[0] +
                                    rest % origin.extent[1] * origin.stride[1] +
                                    rest / origin.extent[1] * origin.stride[2];
        count += values[n] != static_cast<T>(number_at(offset)) ? 1 : 0;
      },
      wrong);
  return wrong == 0;
}

template <class To, class From>
auto kokkos_copy(const Exec& exec, const To& to, const From& from) {
  return [=] {
    Kokkos::deep_copy(exec, to, from);
    exec.fence("copy");
  };
}

template <class To, class From>
auto stiva_copy(const Exec& exec, const To& to, const From& from) {
  return [=] {
    stiva::deep_copy(exec, to, from);
    exec.fence("copy");
  };
}

template <class ToSpace, class FromSpace>
void contiguous(benchmark::State& state, std::int64_t bytes) {
  const Exec exec;
  const std::int64_t count = bytes / 8;
  const auto from = numbered<double, FromSpace>(count);
  const Kokkos::View<double*, ToSpace> to("to", count);
  stiva_copy(exec, to, from)();
  require(state, holds_numbers<ToSpace>(to.data(), {{count, 1, 1}}), "the copy differs from its source");
  compare(state, on_a_gpu(0.97), stiva_copy(exec, to, from), kokkos_copy(exec, to, from));
}

enum class Baseline { Contiguous, Kokkos };

/// From LayoutRight to LayoutLeft.
template <class T>
void change_of_layout(benchmark::State& state, std::array<std::int64_t, 3> extent, Baseline baseline) {
  const Exec exec;
  const auto [n0, n1, n2] = extent;
  const auto source = numbered<T, Device>(n0 * n1 * n2);
  const Kokkos::View<T*, Device> target("target", source.size());
  const Kokkos::View<T***, Kokkos::LayoutRight, Device> from(source.data(), n0, n1, n2);
  const Kokkos::View<T***, Kokkos::LayoutLeft, Device> to(target.data(), n0, n1, n2);
  stiva_copy(exec, to, from)();
  require(state, holds_numbers<Device>(to.data(), {{n0, n1, n2}, {n1 * n2, n2, 1}}),
          "the copy differs from its source");
  if (baseline == Baseline::Contiguous)
    compare(state, on_a_gpu(0.7), stiva_copy(exec, to, from), kokkos_copy(exec, target, source));
  else if constexpr (std::is_same_v<T, double>)
    compare(state, no_target, stiva_copy(exec, to, from), kokkos_copy(exec, to, from));
}

template <class View>
auto host_read(const Exec& exec, const View& view) {
  return [=] {
    const auto reader = read_on_host(exec, view);
    benchmark::DoNotOptimize(reader.view().data());
  };
}

template <class View>
void require_read(benchmark::State& state, const View& view, const Origin& origin) {
  const auto reader = read_on_host(Exec(), view);
  require(state, holds_numbers<HostSpace>(reader.view().data(), origin), "the host's values differ");
}

void read_whole(benchmark::State& state, Baseline baseline) {
  const Exec exec;
  constexpr std::int64_t count = 256 * mebibyte / 8;
  const auto device = numbered<double, Device>(count);
  require_read(state, device, {{count, 1, 1}});
  if (baseline == Baseline::Contiguous) {
    const Kokkos::View<double*, Pinned> pinned("pinned", count);
    compare(state, at_least(0.95), host_read(exec, device), kokkos_copy(exec, pinned, device));
  } else {
    compare(state, no_target, host_read(exec, device), [&] {
      const auto mirror = Kokkos::create_mirror_view_and_copy(HostSpace(), device);
      benchmark::DoNotOptimize(mirror.data());
    });
  }
}

/// 512 x 256 x 256 doubles inside a halo of one.
void read_interior(benchmark::State& state) {
  const Exec exec;
  constexpr std::int64_t nx = 514, ny = 258, nz = 258;
  const auto device = numbered<double, Device>(nx * ny * nz);
  const auto inner = [](std::int64_t extent) { return std::pair<std::int64_t, std::int64_t>(1, extent - 1); };
  const auto interior =
      Kokkos::subview(Kokkos::View<double***, Kokkos::LayoutLeft, Device>(device.data(), nx, ny, nz),
                      inner(nx), inner(ny), inner(nz));
  require_read(state, interior, {{nx - 2, ny - 2, nz - 2}, {1, nx, nx * ny}, 1 + nx + nx * ny});
  const Kokkos::View<double*, Pinned> pinned("pinned", interior.size());
  compare(state, at_least(0.8), host_read(exec, interior),
          kokkos_copy(exec, pinned, Kokkos::View<double*, Device>(device.data(), interior.size())));
}

/// The interior of a cube, or every third element of it.
void fill_strided(benchmark::State& state, bool is_interior, Baseline baseline) {
  const Exec exec;
  const std::int64_t n = on_gpu ? 512 : 256, inner = n - 4;
  const Kokkos::View<double*, Device> memory("memory", n * n * n);
  const Kokkos::View<double***, Kokkos::LayoutStride, Device> view(
      memory.data() + (is_interior ? 2 * (1 + n + n * n) : 0),
      is_interior ? Kokkos::LayoutStride(inner, n * n, inner, n, inner, 1)
                  : Kokkos::LayoutStride(n, n * n, n, n, n / 3, 3));
  stiva_copy(exec, view, 1.0)();
  require(state, sum(exec, view) == static_cast<double>(view.size()) && sum(exec, memory) == sum(exec, view),
          "the fill is wrong");
  const auto fill = stiva_copy(exec, view, 1.0);
  if (baseline == Baseline::Kokkos)
    return compare(state, is_interior ? on_a_gpu(2) : no_target, fill, kokkos_copy(exec, view, 1.0));
  if (is_interior)
    return compare(state, no_target, fill,
                   kokkos_copy(exec, Kokkos::View<double*, Device>(memory.data(), view.size()), 0.0));
  // Memory is written in sectors, so each one that keeps other elements must be read too.
  compare(state, on_a_gpu(0.8), fill,
          kokkos_copy(exec, Kokkos::View<double*, Device>("copy", memory.size()), memory));
}

void add_one(const Exec& exec, const Kokkos::View<double*, Device>& view) {
  Kokkos::parallel_for(
      "add one", Kokkos::RangePolicy<Exec, Index>(exec, 0, static_cast<std::int64_t>(view.size())),
      KOKKOS_LAMBDA(std::int64_t i) { view(i) += 1; });
  exec.fence("add one");
}

/// As before a deposit. On a CPU the fill decides in whose cache the kernel finds the values.
void zero_then_add(benchmark::State& state, std::int64_t count) {
  const Exec exec;
  const auto view = numbered<double, Device>(count);
  const auto with_stiva = [&] {
    stiva::deep_copy(exec, view, 0.0);
    add_one(exec, view);
  };
  with_stiva();
  require(state, sum(exec, view) == static_cast<double>(count), "the fill is wrong");
  compare(state, no_slower, with_stiva, [&] {
    Kokkos::deep_copy(exec, view, 0.0);
    add_one(exec, view);
  });
}

void fill_bytes(benchmark::State& state) {
  const Exec exec;
  const Kokkos::View<std::int8_t*, Device> view("bytes", 256 * mebibyte + 1);
  compare(state, no_slower, stiva_copy(exec, view, std::int8_t{3}), kokkos_copy(exec, view, std::int8_t{3}));
  stiva::deep_copy(exec, view, 1);
  require(state, sum(exec, view) == static_cast<std::int64_t>(view.size()), "the fill is wrong");
}

/// Doubles in LayoutRight into floats in LayoutLeft.
void convert_layout(benchmark::State& state) {
  const Exec exec;
  const std::int64_t n = on_gpu ? 8192 : 2048;
  const auto source = numbered<double, Device>(n * n);
  const Kokkos::View<double**, Kokkos::LayoutRight, Device> from(source.data(), n, n);
  const Kokkos::View<float**, Kokkos::LayoutLeft, Device> to("to", n, n);
  stiva_copy(exec, to, from)();
  require(state, holds_numbers<Device>(to.data(), {{n, n, 1}, {n, 1, 0}}),
          "the copy differs from its source");
  compare(state, no_slower, stiva_copy(exec, to, from), kokkos_copy(exec, to, from));
}

void convert_in_order(benchmark::State& state, std::int64_t count) {
  const Exec exec;
  const auto from = numbered<double, Device>(count);
  const Kokkos::View<float*, Device> to("to", count);
  stiva_copy(exec, to, from)();
  require(state, holds_numbers<Device>(to.data(), {{count, 1, 1}}), "the copy differs from its source");
  compare(state, on_a_gpu(0.97), stiva_copy(exec, to, from), kokkos_copy(exec, to, from));
}

template <class ToSpace, class FromSpace>
void add_contiguous(const std::string& route, std::initializer_list<std::int64_t> sizes) {
  for (const std::int64_t bytes : sizes) {
    add_benchmark(
        std::string("deep_copy_").append(route).append("/").append(size_name(bytes)).append("/vs_kokkos"),
        [bytes](benchmark::State& state) { contiguous<ToSpace, FromSpace>(state, bytes); },
        bytes > mebibyte ? 9 : 41);
  }
}

template <class T>
void add_change_of_layout(const std::string& type, std::array<std::int64_t, 3> extent,
                          Baseline baseline = Baseline::Contiguous) {
  if (!on_gpu) extent[0] /= 16;
  std::string shape = std::to_string(extent[0]) + "x" + std::to_string(extent[1]);
  if (extent[2] > 1) shape.append("x").append(std::to_string(extent[2]));
  add_benchmark(
      "change_of_layout_" + type + "/" + shape +
          (baseline == Baseline::Contiguous ? "/vs_contiguous" : "/vs_kokkos"),
      [=](benchmark::State& state) { change_of_layout<T>(state, extent, baseline); }, 9);
}

bool add_all() {
  // On a GPU each is 1 GiB, or very nearly.
  add_change_of_layout<double>("double", {16384, 8192, 1});
  add_change_of_layout<double>("double", {11587, 11583, 1});
  add_change_of_layout<double>("double", {44'739'243, 3, 1});
  add_change_of_layout<double>("double", {512, 512, 512});
  add_change_of_layout<double>("double", {512, 512, 512}, Baseline::Kokkos);
  add_change_of_layout<float>("float", {16384, 16384, 1});
  add_benchmark(
      "fill_interior/vs_kokkos", [](benchmark::State& state) { fill_strided(state, true, Baseline::Kokkos); },
      9);
  add_benchmark(
      "fill_interior/vs_memset",
      [](benchmark::State& state) { fill_strided(state, true, Baseline::Contiguous); }, 9);
  add_benchmark(
      "fill_every_third/vs_kokkos",
      [](benchmark::State& state) { fill_strided(state, false, Baseline::Kokkos); }, 9);
  add_benchmark(
      "fill_every_third/vs_copy_of_its_span",
      [](benchmark::State& state) { fill_strided(state, false, Baseline::Contiguous); }, 9);
  add_benchmark("fill_bytes/256MiB/vs_kokkos", fill_bytes, 9);
  for (const int log2 : {12, 15, 17, 24})
    add_benchmark("zero_then_add/" + power_name(log2) + "/vs_kokkos",
                  [=](benchmark::State& state) { zero_then_add(state, 1 << log2); });
  add_benchmark("convert_and_change_layout/vs_kokkos", convert_layout, 9);
  for (const int log2 : {10, 24})
    add_benchmark("convert/" + power_name(log2) + "/vs_kokkos",
                  [=](benchmark::State& state) { convert_in_order(state, 1 << log2); });
  if (!on_gpu) {
    add_contiguous<HostSpace, HostSpace>("on_host", {8, 4096, mebibyte, 64 * mebibyte});
    return true;
  }
  add_contiguous<Device, Device>("on_device", {8, 4096, mebibyte, 1024 * mebibyte});
  add_contiguous<Device, Pinned>("from_pinned", {8, mebibyte, 1024 * mebibyte});
  add_contiguous<Pinned, Device>("to_pinned", {8, mebibyte, 64 * mebibyte});
  add_contiguous<Device, HostSpace>("from_pageable", {8, mebibyte});
  add_contiguous<HostSpace, Device>("to_pageable", {8, 1024, mebibyte});
  add_benchmark("read_on_host/256MiB/vs_deep_copy_to_pinned",
                [](benchmark::State& state) { read_whole(state, Baseline::Contiguous); });
  add_benchmark(
      "read_on_host/256MiB/vs_create_mirror_view_and_copy",
      [](benchmark::State& state) { read_whole(state, Baseline::Kokkos); }, 3);
  return add_benchmark("read_on_host_interior/256MiB/vs_deep_copy_to_pinned", read_interior);
}

[[maybe_unused]] const bool is_added = add_all();

}  // namespace
}  // namespace stiva::perf
