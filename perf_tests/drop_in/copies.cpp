// SPDX-License-Identifier: Apache-2.0
// The copies and fills that the drop-in takes from Kokkos, at the least size that it takes and at a large
// one.
#include <cstddef>
#include <string>
#include <utility>

#include <stiva/deep_copy.hpp>
#include <stiva/reduce.hpp>

#include "support/backend.hpp"

namespace stiva::perf {
namespace {

using Grid = Kokkos::View<double***>;
using OtherLayout = std::conditional_t<on_gpu, Kokkos::LayoutRight, Kokkos::LayoutLeft>;

/// `from` is a View of ones, or 1.
template <class To, class From>
void copy_ones(benchmark::State& state, const To& to, const From& from) {
  stiva::deep_copy(to, from);
  require(state, sum(Exec(), to) == static_cast<double>(to.size()), "the copy is wrong");
  compare(state, no_slower, [&] { stiva::deep_copy(to, from); }, [&] { Kokkos::deep_copy(to, from); });
}

Grid ones(int nx, int ny, int nz) {
  const Grid grid("ones", nx, ny, nz);
  Kokkos::deep_copy(grid, 1.0);
  return grid;
}

auto interior_of(const Grid& grid) {
  const auto inner = [&](int d) { return std::pair(1, grid.extent_int(d) - 1); };
  return Kokkos::subview(grid, inner(0), inner(1), inner(2));
}

void add_shape(int nx, int ny, int nz) {
  const std::string name = std::to_string(nx) + "x" + std::to_string(ny) + "x" + std::to_string(nz);
  const auto add = [&](const char* work, auto body) {
    add_benchmark(std::string("drop_in/") + work + "/" + name + "/vs_kokkos", body, 9);
  };
  const auto padded = [=] { return Grid("padded", nx + 2, ny + 2, nz + 2); };
  add("fill_interior", [=](benchmark::State& state) { copy_ones(state, interior_of(padded()), 1.0); });
  add("pack", [=](benchmark::State& state) {
    copy_ones(state, Grid("packed", nx, ny, nz), interior_of(ones(nx + 2, ny + 2, nz + 2)));
  });
  add("unpack", [=](benchmark::State& state) { copy_ones(state, interior_of(padded()), ones(nx, ny, nz)); });
  add("change_of_layout", [=](benchmark::State& state) {
    copy_ones(state, Kokkos::View<double***, OtherLayout>("other", nx, ny, nz), ones(nx, ny, nz));
  });
}

bool add_all() {
  add_shape(102, 102, 102);
  add_shape(2, 725, 725);
  add_shape(725, 725, 2);
  add_shape(160, 160, 160);
  return true;
}

[[maybe_unused]] const bool is_added = add_all();

}  // namespace
}  // namespace stiva::perf
