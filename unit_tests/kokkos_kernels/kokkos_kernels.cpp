// SPDX-License-Identifier: Apache-2.0
#include <cstdint>
#include <random>
#include <stdexcept>
#include <vector>

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_nrm1.hpp>
#include <KokkosBlas1_nrm2.hpp>
#include <KokkosBlas1_nrminf.hpp>
#include <KokkosBlas2_gemv.hpp>
#include <KokkosSparse_spmv.hpp>

#include <stiva/buffer.hpp>
#include <stiva/exact.hpp>
#include <stiva/kokkos_kernels.hpp>
#include <stiva/reduce.hpp>
#include <stiva/usage.hpp>

#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/tools_log.hpp"
#include "support/views.hpp"

namespace stiva::test {
namespace {

using testing::ElementsAre;

STIVA_BACKEND_SUITE(Kernels);

template <class Exec>
using Matrix = KokkosSparse::CrsMatrix<double, int, typename Exec::device_type, void, std::size_t>;

/// 1 0 2
/// 0 3 0
template <class Exec>
Matrix<Exec> small_matrix(const ScratchLock<Exec>& scratch) {
  const auto crs = scratch_crs<Matrix<Exec>>(scratch, "a", 2, 3, 3);
  holding(crs.row_map, {0, 2, 3});
  holding(crs.entries, {0, 2, 1});
  holding(crs.values, {1, 2, 3});
  return crs.matrix;
}

TYPED_TEST(Kernels, MultipliesAScratchMatrixByScratchViewsAndBuffers) {
  const TypeParam exec;
  ScratchLock scratch(exec);
  const auto a = small_matrix(scratch);
  const auto x = holding(scratch_view<double*>(scratch, "x", 3), {1, 10, 100});
  const auto y = make_buffer<double*>(exec, "y", 2);
  KokkosSparse::spmv(exec, "N", 1.0, a, x, 0.0, y.view());
  EXPECT_THAT(values_of(y.view()), ElementsAre(201, 30));
  KokkosSparse::spmv(exec, "T", 1.0, a, y.view(), 0.0, x);
  EXPECT_THAT(values_of(x), ElementsAre(201, 90, 402));
}

TYPED_TEST(Kernels, LendsTheThreeArraysAndAllocatesNothingOnceWarm) {
  using Space = typename TypeParam::memory_space;
  const auto make = [] {
    ScratchLock scratch{TypeParam()};
    const auto a = scratch_crs<Matrix<TypeParam>>(scratch, "a", 100, 7U, std::int64_t{500}).matrix;
    EXPECT_THAT((std::vector<std::size_t>{static_cast<std::size_t>(a.numRows()),
                                          static_cast<std::size_t>(a.numCols()), a.nnz()}),
                ElementsAre(100, 7, 500));
    EXPECT_EQ(usage<Space>().in_use, 101 * sizeof(std::size_t) + 500 * (sizeof(int) + sizeof(double)));
  };
  make();
  make();
  EXPECT_THAT(log_tools(make).allocations, testing::IsEmpty());
  EXPECT_EQ(usage<Space>().in_use, 0U);
}

TYPED_TEST(Kernels, SharesAGraphButNotItsValues) {
  ScratchLock scratch{TypeParam()};
  const auto a = small_matrix(scratch);
  const auto b = scratch_crs_like(scratch, "b", a);
  holding(b.values, {4, 5, 6});
  const auto y = scratch_view<double*>(scratch, "y", 2);
  KokkosSparse::spmv("N", 1.0, b, holding(scratch_view<double*>(scratch, "x", 3), {1, 10, 100}), 0.0, y);
  EXPECT_THAT(values_of(y), ElementsAre(504, 60));
  EXPECT_THAT(values_of(a.values), ElementsAre(1, 2, 3));
  EXPECT_EQ(b.graph.entries.data(), a.graph.entries.data());
}

TYPED_TEST(Kernels, MakesEmptyAndUnmanagedMatrices) {
  using Unmanaged =
      KokkosSparse::CrsMatrix<float, long, typename TypeParam::device_type, Kokkos::MemoryUnmanaged, int>;
  ScratchLock scratch{TypeParam()};
  const auto crs = scratch_crs<Unmanaged>(scratch, "empty", 0, 0, 0);
  EXPECT_EQ(crs.matrix.numRows(), 0);
  EXPECT_EQ(crs.row_map.size(), 1U);
}

TYPED_TEST(Kernels, RefusesCountsThatTheIndexTypesCannotHold) {
  ScratchLock scratch{TypeParam()};
  const auto make = [&](std::int64_t rows, std::int64_t columns, std::int64_t nonzeros) {
    return [=, &scratch] { scratch_crs<Matrix<TypeParam>>(scratch, "a", rows, columns, nonzeros); };
  };
  EXPECT_THAT(make(-1, 1, 1), throws<std::invalid_argument>("\"a\"", "-1 rows"));
  EXPECT_THAT(make(1, 4'294'967'297, 1), throws<std::invalid_argument>("4294967297 columns"));
  EXPECT_THAT(make(1, 1, -5), throws<std::invalid_argument>("-5 nonzeros"));
  EXPECT_EQ(usage<typename TypeParam::memory_space>().in_use, 0U);
}

TYPED_TEST(Kernels, PassesScratchViewsAndBuffersToDenseCalls) {
  const TypeParam exec;
  ScratchLock scratch(exec);
  const auto a = scratch.template filled<double**, Kokkos::LayoutLeft>("a", 2.0, 2, 3);
  const auto x = holding(scratch_view<double*>(scratch, "x", 3), {1, 10, 100});
  const auto y = make_buffer<double*>(exec, "y", 2);
  KokkosBlas::gemv(exec, "N", 1.0, a, x, 0.0, y.view());
  KokkosBlas::axpy(exec, 3.0, holding(scratch_view<double*>(scratch, "z", 2), {1, 2}), y.view());
  EXPECT_THAT(values_of(y.view()), ElementsAre(225, 228));
}

template <class Exec, class T>
auto random_vector(ScratchLock<Exec>& scratch, int size, Random& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<T> values(size);
  for (T& value : values) {
    value = uniform(random);
    if constexpr (!std::is_same_v<T, double>) value.imag(uniform(random));
  }
  return holding(scratch_view<T*>(scratch, "random", size), values);
}

TYPED_TEST(Kernels, AgreesWithKokkosBlasOnDotAndNorms) {
  const TypeParam exec;
  Random random(5);
  for (const int size : {1, 33, 1000, 100'003}) {
    SCOPED_TRACE(size);
    ScratchLock scratch(exec);
    const auto x = random_vector<TypeParam, double>(scratch, size, random);
    const auto y = random_vector<TypeParam, double>(scratch, size, random);
    const double tolerance = 1e-13 * size;
    EXPECT_NEAR(stiva::dot(exec, x, y), KokkosBlas::dot(exec, x, y), tolerance);
    EXPECT_NEAR(exact_dot(exec, x, y), KokkosBlas::dot(exec, x, y), tolerance);
    EXPECT_NEAR(norm1(exec, x), KokkosBlas::nrm1(exec, x), tolerance);
    EXPECT_NEAR(norm2(exec, x), KokkosBlas::nrm2(exec, x), tolerance);
    EXPECT_EQ(norm_inf(exec, x), KokkosBlas::nrminf(exec, x));

    const auto u = random_vector<TypeParam, Kokkos::complex<double>>(scratch, size, random);
    const auto v = random_vector<TypeParam, Kokkos::complex<double>>(scratch, size, random);
    EXPECT_LE(Kokkos::abs(stiva::dot(exec, u, v) - KokkosBlas::dot(exec, u, v)), tolerance);
    EXPECT_NEAR(norm2(exec, u), KokkosBlas::nrm2(exec, u), tolerance);
  }
}

}  // namespace
}  // namespace stiva::test
