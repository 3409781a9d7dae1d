// SPDX-License-Identifier: Apache-2.0
// Every call that takes a View, with every kind of View.

#include <array>
#include <stdexcept>
#include <vector>

#include <Kokkos_DynRankView.hpp>
#include <Kokkos_OffsetView.hpp>

#include <stiva/stiva.hpp>

#include "support/backends.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using Kokkos::LayoutLeft;
using Kokkos::Experimental::OffsetView;
using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;

constexpr int rows = 3, columns = 2;
/// Column by column.
constexpr std::array<double, 6> numbers{4, -7, 2, 9, 1, 3};

template <class Exec>
using Matrix = Kokkos::View<double**, LayoutLeft, Exec>;

template <class Exec>
Matrix<Exec> matrix_of_numbers() {
  return holding(Matrix<Exec>("matrix", rows, columns), {numbers.begin(), numbers.end()});
}

template <class Exec, class View>
std::vector<double> elements_of(const Exec& exec, const View& view) {
  std::vector<double> values(numbers.size());
  deep_copy_and_wait(
      exec, Kokkos::View<double**, LayoutLeft, Kokkos::HostSpace>(values.data(), rows, columns), view);
  return values;
}

/// `view` holds the numbers, from index (i, j) on.
template <class Exec, class View>
void check_reading_calls(const Exec& exec, const View& view, int i = 0, int j = 0) {
  EXPECT_THAT(elements_of(exec, view), ElementsAreArray(numbers));
  EXPECT_EQ(stiva::read(exec, view, i + 2, j + 1), 3);
  EXPECT_THAT([&] { return stiva::read(exec, view, i - 1, j); }, throws<std::invalid_argument>("outside"));
  const auto on_host = read_on_host(exec, view);
  EXPECT_EQ(on_host.view()(i + 1, j + 1), 1);
  EXPECT_EQ(double{pooled_mirror(exec, view)(i + 1, j)}, -7);

  EXPECT_EQ(sum(exec, view), 12);
  EXPECT_EQ(product(exec, view), -1512);
  EXPECT_EQ(min(exec, view), -7);
  EXPECT_EQ(max(exec, view), 9);
  EXPECT_EQ(norm1(exec, view), 26);
  EXPECT_DOUBLE_EQ(norm2(exec, view), std::sqrt(160));
  EXPECT_EQ(norm_inf(exec, view), 9);
  EXPECT_TRUE(any(exec, view) && all(exec, view));
  EXPECT_EQ(count_nonzero(exec, view), 6);
  EXPECT_DOUBLE_EQ(statistics(exec, view).mean, 2);
  EXPECT_EQ(dot(exec, view, matrix_of_numbers<Exec>()), 160);
  EXPECT_EQ(argmin(exec, view).index[0], i + 1);
  EXPECT_EQ(argmax(exec, view).index[1], j + 1);
  const Kokkos::View<double*, Exec> sums("sums", columns);
  sum(exec, view, axes<0>, sums);
  EXPECT_THAT(values_of(sums), ElementsAre(-1, 13));
  EXPECT_EQ(exact_sum(exec, view), 12);
  EXPECT_EQ(exact_dot(exec, matrix_of_numbers<Exec>(), view), 160);

  const ScratchLock scratch(exec);
  EXPECT_EQ(stiva::read(exec, scratch.clone("clone", view), i, j + 1), 9);
  const auto like = scratch.like("like", view);
  const auto mirror = scratch.mirror("mirror", view);
  stiva::deep_copy(exec, like, view);
  deep_copy_and_wait(exec, mirror, like);
  EXPECT_EQ(mirror(i + 2, j), 2);

  check_accessible(exec, view);
  prefetch(exec, view);
  advise(view, Advice::Default);
}

template <class Exec, class View>
void check_all_calls(const Exec& exec, const View& view, int i = 0, int j = 0) {
  stiva::deep_copy(exec, view, 5);
  EXPECT_THAT(elements_of(exec, view), Each(5));
  {
    const auto access = modify_on_host(exec, view);
    access.view()(i + 1, j + 1) += 1;
  }
  EXPECT_THAT(elements_of(exec, view), ElementsAre(5, 5, 5, 5, 6, 5));

  const Kokkos::View<double***, Exec> cube("cube", rows, 2, columns);
  stiva::deep_copy(exec, cube, 4);
  sum(exec, cube, axes<1>, view);
  EXPECT_THAT(elements_of(exec, view), Each(8));

  const Kokkos::View<float**, Kokkos::LayoutRight, Exec> floats("floats", rows, columns);
  stiva::deep_copy(exec, floats, matrix_of_numbers<Exec>());
  stiva::deep_copy(exec, view, floats);
  check_reading_calls(exec, view, i, j);
}

template <class Exec, unsigned Traits>
using MatrixWith = Kokkos::View<double**, LayoutLeft, Exec, Kokkos::MemoryTraits<Traits>>;

STIVA_BACKEND_SUITE(ViewKinds);

TYPED_TEST(ViewKinds, Const) {
  const Kokkos::View<const double**, LayoutLeft, TypeParam, Kokkos::MemoryTraits<Kokkos::RandomAccess>> view =
      matrix_of_numbers<TypeParam>();
  check_reading_calls(TypeParam(), view);
}

TYPED_TEST(ViewKinds, Atomic) {
  const Matrix<TypeParam> whole("whole", 8, columns);
  const MatrixWith<TypeParam, Kokkos::Atomic> padded =
      Kokkos::subview(whole, std::pair(1, 1 + rows), Kokkos::ALL);
  check_all_calls(TypeParam(), padded);
}

TYPED_TEST(ViewKinds, Restrict) {
  check_all_calls(TypeParam(), MatrixWith<TypeParam, Kokkos::Restrict>("restrict", rows, columns));
}

TYPED_TEST(ViewKinds, Padded) {
  const Matrix<TypeParam> whole("whole", 8, columns);
  const Matrix<TypeParam> padded = Kokkos::subview(whole, std::pair(1, 1 + rows), Kokkos::ALL);
  check_all_calls(TypeParam(), padded);
  EXPECT_EQ(count_nonzero(TypeParam(), whole), rows * columns);
}

TYPED_TEST(ViewKinds, OffsetView) {
  const OffsetView<double**, LayoutLeft, TypeParam> view(Matrix<TypeParam>("offsets", rows, columns),
                                                         {-2, 10});
  check_all_calls(TypeParam(), view, -2, 10);

  const OffsetView<double*, TypeParam> line(view_of<TypeParam>(std::vector<double>{6, 5, 4, 0, 2, 1}), {-2});
  EXPECT_EQ(stiva::read(TypeParam(), line, 3), 1);
  EXPECT_EQ(argmin(TypeParam(), line).index, 1);
  EXPECT_THAT([&] { return stiva::read(TypeParam(), line, 4); },
              throws<std::invalid_argument>("starts at (-2)"));
}

TYPED_TEST(ViewKinds, DynRankView) {
  check_all_calls(TypeParam(),
                  Kokkos::DynRankView<double, Kokkos::LayoutRight, TypeParam>("dynamic", rows, columns));
}

TYPED_TEST(ViewKinds, StridedDynRankView) {
  const Kokkos::DynRankView<double, TypeParam> whole("whole", rows, 4, columns);
  check_all_calls(TypeParam(), Kokkos::subdynrankview(whole, Kokkos::ALL, 2, Kokkos::ALL));
  EXPECT_EQ(count_nonzero(TypeParam(), whole), rows * columns);
}

TYPED_TEST(ViewKinds, ADynRankViewOfTheWrongRankIsRefused) {
  const TypeParam exec;
  const Kokkos::DynRankView<double, TypeParam> matrix("matrix", rows, columns), scalar("scalar");
  const Kokkos::View<double*, TypeParam> line("line", rows);
  EXPECT_THAT([&] { stiva::deep_copy(exec, line, matrix); }, throws<std::invalid_argument>("extents differ"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, line, matrix, 2); }, throws<std::invalid_argument>("rank 1"));
  EXPECT_THAT([&] { return stiva::read(exec, matrix, 1); }, throws<std::invalid_argument>("rank"));
  EXPECT_THAT([&] { sum(exec, line, matrix); }, throws<std::invalid_argument>("rank 0"));
  EXPECT_THAT([&] { exact_sum(exec, line, matrix); }, throws<std::invalid_argument>("rank 0"));
  EXPECT_THAT([&] { sum(exec, matrix, axes<2>, matrix); }, throws<std::invalid_argument>("below the rank"));
  stiva::deep_copy(exec, line, 2);
  sum(exec, line, scalar);
  EXPECT_EQ(stiva::read(exec, scalar), 6);
}

struct Particle {
  KOKKOS_FUNCTION explicit Particle(int number) : id(number) {}
  int id;
  char flags[8] = {};
};

TYPED_TEST(ViewKinds, ValuesWithNoDefaultConstructor) {
  const TypeParam exec;
  const ScratchLock scratch(exec);
  const auto particles = scratch_filled<Particle*>(scratch, "particles", Particle(7), 9);
  stiva::deep_copy(exec, Kokkos::subview(particles, std::pair(2, 8)), Particle(8));
  const auto clone = scratch.clone("clone", particles);
  EXPECT_EQ(stiva::read(exec, clone, 1).id, 7);
  EXPECT_EQ(stiva::read(exec, clone, 7).id, 8);
  {
    const auto access = modify_on_host(exec, clone);
    access.view()(0).id = 9;
  }
  stiva::deep_copy(exec, particles, clone);
  EXPECT_EQ(pooled_mirror(exec, particles)(0).id, 9);
}

TYPED_TEST(ViewKinds, BuffersTakeAViewsArgumentsOrItsType) {
  using Space = typename TypeParam::memory_space;
  using Expected = Buffer<double**, Space, LayoutLeft>;
  const TypeParam exec;
  const auto extents_of = [](const Expected& buffer) {
    return std::pair(buffer.view().extent(0), buffer.view().extent(1));
  };
  const std::pair<std::size_t, std::size_t> extents(rows, columns);
  EXPECT_EQ(extents_of(make_buffer<Matrix<TypeParam>>(exec, "type", rows, columns)), extents);
  EXPECT_EQ(extents_of(make_buffer<double**, LayoutLeft, Space>(exec, "as a View's", rows, columns)),
            extents);
  EXPECT_EQ(extents_of(make_buffer<double**, Space, LayoutLeft>(exec, "space first", rows, columns)),
            extents);
  EXPECT_EQ(extents_of(make_buffer<double**, void, LayoutLeft>(exec, "no space", rows, columns)), extents);
  static_assert(std::is_same_v<decltype(make_pinned_buffer<Matrix<TypeParam>>(exec, "", 1, 1)),
                               decltype(make_pinned_buffer<double**, LayoutLeft>(exec, "", 1, 1))>);
}

}  // namespace
}  // namespace stiva::test
