// SPDX-License-Identifier: Apache-2.0
#include <type_traits>

#include <stiva/parallel_reduce.hpp>

#include "baselines/sums.hpp"

// The shapes that simulations have: the interior of a haloed array, and short or long axes.
namespace stiva::perf {
namespace {

template <class Layout>
constexpr bool is_left = std::is_same_v<Layout, Kokkos::LayoutLeft>;

template <class Layout>
std::string layout_name() {
  return is_left<Layout> ? "left" : "right";
}

/// Registers the work against the limit and, where that has a target, against plain Kokkos. A Work is made
/// from `count` signs, and has bytes(), by_stiva(), by_kokkos() and agrees().
template <class Work, class... Arguments>
void add_shape(const std::string& name, Target limit_target, std::int64_t count, Arguments... arguments) {
  for (const bool against_limit : {true, false}) {
    if (on_gpu && !against_limit) continue;
    const auto body = [=](benchmark::State& state) {
      const Vector x = signs<double>(count);
      Work work(x, arguments...);
      if (against_limit) {
        compare_to_limit(state, limit_target, x, work.bytes(), [&] { work.by_stiva(); });
        work.by_kokkos();
      } else {
        compare(state, at_least(1), [&] { work.by_stiva(); }, [&] { work.by_kokkos(); });
      }
      require(state, work.agrees(), "the result is not plain Kokkos'");
    };
    add_benchmark(name + (against_limit ? "/vs_limit" : "/vs_kokkos"), body, on_gpu ? 21 : 9);
  }
}

constexpr int side = 512;
constexpr int halo = 2;

template <class Layout, bool WithFunctor>
struct Interior {
  static constexpr auto order = is_left<Layout> ? Kokkos::Iterate::Left : Kokkos::Iterate::Right;
  using Policy = Kokkos::MDRangePolicy<Kokkos::Rank<3, order, order>>;

  Kokkos::View<const double***, Layout> u;
  double ours = 0, theirs = 1;

  explicit Interior(const Vector& x) : u(x.data(), side, side, side) {}

  static double bytes() { return 8 * std::pow(side - 2 * halo, 3); }
  static Policy policy() { return {{halo, halo, halo}, {side - halo, side - halo, side - halo}}; }
  struct Element {
    Kokkos::View<const double***, Layout> u;
    KOKKOS_FUNCTION void operator()(int i, int j, int k, double& partial) const { partial += u(i, j, k); }
  };

  void by_stiva() {
    if constexpr (WithFunctor) {
      stiva::parallel_reduce("ours", policy(), Element{u}, ours);
    } else {
      const Kokkos::pair inner(halo, side - halo);
      ours = sum(Exec(), Kokkos::subview(u, inner, inner, inner));
    }
  }
  void by_kokkos() { Kokkos::parallel_reduce("plain", policy(), Element{u}, theirs); }
  bool agrees() const { return ours == theirs; }
};

/// Sums along one axis of a matrix whose contiguous extent is `length`.
template <class Layout, bool Along>
struct AxisSums {
  static constexpr int axis = is_left<Layout> == Along ? 0 : 1;

  Kokkos::View<const double**, Layout> a;
  Kokkos::View<double*> ours, theirs;

  AxisSums(const Vector& x, std::int64_t length)
      : a(x.data(), is_left<Layout> ? length : x.size() / length,
          is_left<Layout> ? x.size() / length : length),
        ours("ours", a.extent(1 - axis)),
        theirs("theirs", a.extent(1 - axis)) {}

  double bytes() const { return 8.0 * static_cast<double>(a.size() + ours.size()); }

  void by_stiva() const {
    const Exec exec;
    sum(exec, a, axes<axis>, ours);
    exec.fence();
  }

  /// The plain loop: an index an output. A GPU only checks with it, and there cuts long sums into pieces.
  void by_kokkos() const {
    const auto in = a;
    const auto out = theirs;
    const std::int64_t outputs = out.size(), length = in.extent(axis);
    const std::int64_t pieces = on_gpu ? 1 + length / 4096 : 1;
    Kokkos::parallel_for(
        "plain", Range(0, outputs * pieces), KOKKOS_LAMBDA(std::int64_t item) {
          const std::int64_t i = on_gpu ? item % outputs : item;
          double total = 0;
          for (std::int64_t j = on_gpu ? item / outputs : 0; j < length; j += on_gpu ? pieces : 1) {
            total += axis == 0 ? in(j, i) : in(i, j);
          }
          if (on_gpu) {
            Kokkos::atomic_add(&out(i), total);
          } else {
            out(i) = total;
          }
        });
    Kokkos::fence();
  }

  bool agrees() const { return are_equal(ours, theirs); }
};

template <class Layout>
void add_shapes() {
  const std::string layout = layout_name<Layout>();
  constexpr std::int64_t cube = std::int64_t{side} * side * side;
  add_shape<Interior<Layout, false>>("interior_sum_" + layout + "/512^3", share_of_limit, cube);
  add_shape<Interior<Layout, true>>("interior_parallel_reduce_" + layout + "/512^3",
                                    at_least(on_gpu ? 0.75 : 0.7), cube);
  for (const std::int64_t length : {3, 16, 16384, 1 << 24}) {
    const std::string suffix = layout + "/" + (length == 1 << 24 ? "2^24" : std::to_string(length));
    add_shape<AxisSums<Layout, true>>("sum_along_" + suffix, share_of_limit, large, length);
    add_shape<AxisSums<Layout, false>>("sum_across_" + suffix, share_of_limit, large, length);
  }
}

const bool shapes_added = (add_shapes<Kokkos::LayoutLeft>(), add_shapes<Kokkos::LayoutRight>(), true);

}  // namespace
}  // namespace stiva::perf
