// SPDX-License-Identifier: Apache-2.0
// scatter_add with several outputs, and with the same bits in any order.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include <stiva/scatter.hpp>

#include "scatter/keys.hpp"
#include "support/faults.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

/// A charge, a current of two components, and a count.
template <class Exec>
struct Particles {
  using execution_space = Exec;
  Kokkos::View<int*, Exec> order, cell;
  Kokkos::View<double*, Exec> charge;

  KOKKOS_FUNCTION void operator()(int i, Scatter<double>& density, Scatter<float>& current,
                                  Scatter<int>& count) const {
    const int p = order(i);
    density.add(cell(p), charge(p));
    current.add(cell(p), p % 2, 2 * charge(p));
    if (p % 3 == 0) count.add(cell(p), 1);
  }
};

struct Fields {
  std::vector<double> density;
  std::vector<float> current;
  std::vector<int> count;

  explicit Fields(std::size_t cells) : density(cells, 0.5), current(2 * cells, 0.5), count(cells, 5) {}
  friend bool operator==(const Fields&, const Fields&) = default;
};

template <class Exec, class... Option>
Fields deposited(const Particles<Exec>& particles, std::size_t cells, Option... option) {
  Fields fields(cells);
  const auto density = view_of<Exec>(fields.density);
  const auto current =
      holding(Kokkos::View<float* [2], Kokkos::LayoutRight, Exec>("current", cells), fields.current);
  const auto count = view_of<Exec>(fields.count);
  scatter_add("deposit", particles.order.size(), option..., particles, density, current, count);
  fields.density = values_of(density);
  fields.current = values_of(current);
  fields.count = values_of(count);
  return fields;
}

STIVA_BACKEND_SUITE(SeveralOutputs);

TYPED_TEST(SeveralOutputs, MatchASerialLoopAndOnRequestGiveTheSameBitsInAnyOrder) {
  Random random(1);
  for (int round = 0; round < 16 && !this->HasFailure(); ++round) {
    const std::int64_t longest = longest_input<TypeParam>(1'000'000, 30'000);
    const std::int64_t cells = 1 + any_length(random, 1 << 17);
    const auto cell = random_keys(random, round % 2 == 0 ? longest : any_length(random, longest), cells);
    std::vector<int> order(cell.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<double> charge(cell.size());
    Fields expected(cells);
    for (const int p : order) {
      charge[p] = static_cast<double>(between(random, -3, 3));
      expected.density[cell[p]] += charge[p];
      expected.current[2 * cell[p] + p % 2] += static_cast<float>(2 * charge[p]);
      expected.count[cell[p]] += p % 3 == 0 ? 1 : 0;
    }
    SCOPED_TRACE(std::to_string(cell.size()) + " particles in " + std::to_string(cells) + " cells");
    const Particles<TypeParam> particles{view_of<TypeParam>(order), view_of<TypeParam>(cell),
                                         view_of<TypeParam>(charge)};
    EXPECT_TRUE(deposited(particles, cells) == expected);
    EXPECT_TRUE(deposited(particles, cells, reproducible) == expected);

    for (double& value : charge) value = std::ldexp(value / 7, static_cast<int>(between(random, -40, 40)));
    holding(particles.charge, charge);
    const Fields in_order = deposited(particles, cells, reproducible);
    std::ranges::shuffle(order, random);
    holding(particles.order, order);
    EXPECT_TRUE(deposited(particles, cells, reproducible) == in_order);
  }
}

template <class Exec>
struct Values {
  using execution_space = Exec;
  Kokkos::View<int*, Exec> cell;
  Kokkos::View<double*, Exec> value;
  double growth = 1;

  KOKKOS_FUNCTION void operator()(int i, Scatter<double>& into) const {
    into.add(cell(i), value(i));
    value(i) *= growth;
  }
  KOKKOS_FUNCTION void operator()(int /*i*/, Scatter<double>& /*one*/, Scatter<double>& /*two*/) const {}
};

TYPED_TEST(SeveralOutputs, MustNotShareElements) {
  const Kokkos::View<double*, TypeParam> whole("whole", 4);
  EXPECT_THAT([&] { scatter_add(1, Values<TypeParam>(), whole, Kokkos::subview(whole, std::pair(3, 4))); },
              throws<std::invalid_argument>("stiva::scatter_add", "\"whole\""));
}

STIVA_BACKEND_SUITE(ReproducibleScatter);

TYPED_TEST(ReproducibleScatter, KeepsSmallTermsAndWhatIsNotFinite) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const Values<TypeParam> values{
      view_of<TypeParam, int>({0, 0, 0, 1, 1, 2, 2, 9}),
      view_of<TypeParam, double>({0x1p60, 1, -0x1p60, infinity, 1, infinity, -infinity, 1})};
  const auto out = view_of<TypeParam, double>({1, 1, 1, 1});
  scatter_add("values", 8, skip_out_of_range, reproducible, values, out);
  EXPECT_THAT(values_of(out), testing::ElementsAre(2, infinity, testing::IsNan(), 1));
}

// Each index has a sum of its own, and threads would race to add those to the one element.
TYPED_TEST(ReproducibleScatter, RefusesAnOutputThatOverlapsItself) {
  const Values<TypeParam> values{view_of<TypeParam, int>({0, 1}), view_of<TypeParam, double>({1, 2})};
  const Kokkos::View<double*, TypeParam> memory("memory", 1);
  const Kokkos::View<double*, Kokkos::LayoutStride, TypeParam> out(memory.data(), Kokkos::LayoutStride(2, 0));
  EXPECT_THAT([&] { scatter_add("values", 2, reproducible, values, out); },
              throws<std::invalid_argument>("stiva::scatter_add"));
  scatter_add("values", 2, values, out);
  EXPECT_THAT(values_of(memory), testing::ElementsAre(3));
}

TYPED_TEST(ReproducibleScatter, NamesABadIndexAndAFunctorThatChanges) {
  const Kokkos::View<double*, TypeParam> out("out", 2);
  const auto with = [&](int cell, double growth) {
    return [=] {
      scatter_add("values", 1, reproducible,
                  Values<TypeParam>{view_of<TypeParam, int>({cell}), view_of<TypeParam, double>({1}), growth},
                  out);
    };
  };
  expect_fault<TypeParam>("\"values\": index 2 is outside [0, 2)", with(2, 1));
  expect_fault<TypeParam>("other values in its second call", with(0, 100));
  EXPECT_THAT(values_of(out), testing::Each(0));
}

}  // namespace
}  // namespace stiva::test
