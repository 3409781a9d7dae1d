// SPDX-License-Identifier: Apache-2.0
#include <stiva/deep_copy.hpp>

#include <sstream>
#include <stdexcept>

#include <stiva/buffer.hpp>
#include <stiva/scratch.hpp>
#include <stiva/usage.hpp>

#include "support/int_views.hpp"
#include "support/tools_log.hpp"

namespace stiva::test {
namespace {

using Kokkos::ALL;
using Kokkos::HostSpace;
using std::invalid_argument;

STIVA_BACKEND_SUITE(DeepCopy);

TYPED_TEST(DeepCopy, APlaneGoesToTheHostAndBack) {
  const TypeParam exec;
  Values values(512);
  for (int n = 0; n < 512; ++n) values[n] = 100 * (n % 8) + 10 * (n / 8 % 8) + n / 64;
  const auto cube = holding(Cube<DefaultSpace>("cube", 8, 8, 8), values);
  const auto plane = Kokkos::subview(cube, 1, ALL, ALL);
  const Kokkos::View<int**, HostSpace> host("host", 8, 8);

  stiva::deep_copy_and_wait(exec, host, plane);
  EXPECT_EQ(std::accumulate(host.data(), host.data() + 64, 0), 8864);
  EXPECT_EQ(host(2, 5), 125);

  stiva::deep_copy(exec, plane, holding(host, Values(64, 0)));
  for (int n = 1; n < 512; n += 8) values[n] = 0;
  EXPECT_EQ(values_of(cube), values);
}

TYPED_TEST(DeepCopy, ARefusalNamesBothSidesAndChangesNothing) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  const auto ten = ints<Space>("ten", counting(10));
  const auto nine = ints<Space>("nine", Values(9, -1));
  const Kokkos::View<int**, Space> wide("wide", 2, 3);
  const auto tall = holding(Kokkos::View<int**, Space>("tall", 3, 2), counting(6));
  const auto head = Kokkos::subview(ten, std::pair(0, 9));
  const auto tail = Kokkos::subview(ten, std::pair(1, 10));
  const CopyCounts before = copy_counts();

  EXPECT_THAT([&] { stiva::deep_copy(exec, nine, ten); },
              throws<invalid_argument>(R"("ten" (10) into "nine" (9))", "extents differ"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, tall, wide); },
              throws<invalid_argument>(R"("wide" (2 x 3) into "tall" (3 x 2))"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, tail, head); },
              throws<invalid_argument>(R"("ten" (9) into "ten" (9))", "overlap", "4 bytes"));
  EXPECT_EQ(values_of(nine), Values(9, -1));
  EXPECT_EQ(values_of(tall), counting(6));
  EXPECT_EQ(values_of(ten), counting(10));
  EXPECT_EQ(copy_counts(), before);
}

TEST(DeepCopyRefusal, NamesScratchAndBuffersByTheirLoans) {
  const DefaultExec exec;
  const ScratchLock scratch(exec);
  const auto flux = scratch.view<int*>("flux", 4);
  const auto halo = make_buffer<int*>(exec, "halo\n", 5);
  EXPECT_THAT([&] { stiva::deep_copy(exec, flux, halo.view()); },
              throws<invalid_argument>(R"("halo\n" (5) into "flux" (4))"));
}

TEST(DeepCopyRefusal, CoversViewsThatNoMemoryFits) {
  using Strided = Kokkos::View<int*, Kokkos::LayoutStride, DefaultSpace>;
  const DefaultExec exec;
  const auto source = ints<DefaultSpace>("source", counting(4));
  const auto target = ints<DefaultSpace>("target", Values(4, 0));
  const auto with_stride = [&](std::size_t stride) {
    return Strided(target.data(), Kokkos::LayoutStride(4, stride));
  };

  EXPECT_THAT([&] { stiva::deep_copy(exec, with_stride(0), source); },
              throws<invalid_argument>("an unlabelled View (4)", "strides (0)", "the same element"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, source, with_stride(std::size_t{1} << 61)); },
              throws<invalid_argument>("the source has extents or strides that no memory can hold"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, Ints<DefaultSpace>(static_cast<int*>(nullptr), 4), source); },
              throws<invalid_argument>("the destination has no memory"));
  EXPECT_EQ(values_of(target), Values(4, 0));
}

TYPED_TEST(DeepCopy, InterleavedViewsShareNothing) {
  const auto matrix = ints<typename TypeParam::memory_space>("matrix", counting(6));
  stiva::deep_copy(TypeParam(), every(matrix, 2), every(matrix, 2, 1));
  EXPECT_EQ(values_of(matrix), (Values{1, 1, 3, 3, 5, 5}));
}

TYPED_TEST(DeepCopy, OntoItselfOrOfNothingDoesNothing) {
  using Space = typename TypeParam::memory_space;
  const TypeParam exec;
  const auto view = ints<Space>("view", counting(6));
  const CopyCounts before = copy_counts();
  const ToolsLog log = log_tools([&] {
    stiva::deep_copy(exec, view, view);
    stiva::deep_copy(exec, every(view, 2), every(view, 2));
    stiva::deep_copy(exec, Ints<Space>(), Ints<Space>());
  });
  EXPECT_THAT(log.kernels, testing::IsEmpty());
  EXPECT_THAT(log.copies, testing::IsEmpty());
  EXPECT_EQ(copy_counts(), before);
  // Kokkos takes any two Views with the same span for the same View.
  const Kokkos::View<int**, Kokkos::LayoutLeft, Space> left(view.data(), 2, 3);
  const Kokkos::View<int**, Kokkos::LayoutRight, Space> right(view.data(), 2, 3);
  EXPECT_THAT([&] { stiva::deep_copy(exec, left, right); }, throws<invalid_argument>("overlap"));
}

TYPED_TEST(DeepCopy, ACountCopiesTheFirstElements) {
  const TypeParam exec;
  const auto source = ints<HostSpace>("source", counting(5, 1));
  const auto target = ints<DefaultSpace>("target", Values(7, 0));
  stiva::deep_copy(exec, target, source, 0);
  stiva::deep_copy(exec, every(target, 2), source, 3U);
  const Values expected{1, 0, 2, 0, 3, 0, 0};
  EXPECT_EQ(values_of(target), expected);

  EXPECT_THAT(
      [&] { stiva::deep_copy(exec, target, source, 6); },
      throws<invalid_argument>(R"("source" (5) into "target" (7))", "6 is more than the source holds"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, source, target, 6); },
              throws<invalid_argument>("the destination holds"));
  EXPECT_THAT([&] { stiva::deep_copy(exec, target, source, -1); },
              throws<invalid_argument>("-1 is negative"));
  EXPECT_EQ(values_of(target), expected);
  // Only the elements that are copied can overlap.
  stiva::deep_copy_and_wait(exec, Kokkos::subview(source, std::pair(2, 5)), source, 2);
  EXPECT_EQ(values_of(source), (Values{1, 2, 1, 2, 5}));
}

TYPED_TEST(DeepCopy, ScalarsAndFixedExtentsCopyToo) {
  const TypeParam exec;
  const Kokkos::complex<double> given(1, 2);
  const Kokkos::View<Kokkos::complex<double>, DefaultSpace> scalar("scalar");
  stiva::deep_copy(exec, scalar, make_view<HostSpace>(given));
  EXPECT_EQ(stiva::read(exec, scalar), given);

  const int rows[2][3] = {{1, 2, 3}, {4, 5, 6}};
  const Kokkos::View<int* [3], Kokkos::LayoutLeft, DefaultSpace> columns("columns", 2);
  stiva::deep_copy(exec, columns, make_view<HostSpace>(rows));
  EXPECT_EQ(values_of(columns), (Values{1, 4, 2, 5, 3, 6}));
}

TYPED_TEST(DeepCopy, ReadGivesOneElementWithinBounds) {
  const TypeParam exec;
  const auto cube = holding(Cube<DefaultSpace>("cube", 2, 3, 4), counting(24));
  EXPECT_EQ(stiva::read(exec, cube, 1, 2U, 3L), 23);
  EXPECT_EQ(stiva::read(exec, Kokkos::subview(cube, 1, ALL, ALL), 1, 2), 15);
  EXPECT_THAT([&] { return stiva::read(exec, cube, 1, 3, 0); },
              throws<invalid_argument>(R"(index (1, 3, 0) is outside "cube" (2 x 3 x 4))"));
  EXPECT_THAT([&] { return stiva::read(exec, cube, -1, 0, 0); }, throws<invalid_argument>("(-1, 0, 0)"));
}

TEST(CopyCounting, GoesByDirection) {
  const DefaultExec exec;
  const Kokkos::View<double*, DefaultSpace> device("device", 100);
  const Kokkos::View<double*, HostSpace> host("host", 100);
  reset_copy_counts();
  for (int i = 0; i < 3; ++i) stiva::deep_copy(exec, device, host);
  stiva::deep_copy_and_wait(exec, host, device, 10);

  const CopyCounts with_device{{3, 2400}, {1, 80}, {}, {}};
  const CopyCounts without_device{{}, {}, {}, {4, 2480}};
  EXPECT_EQ(copy_counts(), is_device<DefaultExec> ? with_device : without_device);
  std::ostringstream report;
  report_peak_usage(report);
  EXPECT_THAT(report.str(), testing::HasSubstr(is_device<DefaultExec> ? "2.34 KiB" : "2.42 KiB"));
}

TEST(CopyCounting, CountsAPackedCopyOnce) {
  const auto device = ints<DefaultSpace>("device", counting(30));
  const auto host = ints<HostSpace>("host", counting(20));
  reset_copy_counts();
  stiva::deep_copy_and_wait(DefaultExec(), every(host, 2), every(device, 3));
  const CopyCounts with_device{{}, {1, 40}, {}, {}};
  const CopyCounts without_device{{}, {}, {}, {1, 40}};
  EXPECT_EQ(copy_counts(), is_device<DefaultExec> ? with_device : without_device);
}

TEST(Trace, PrintsALineForEachCopyIfAsked) {
  const auto from = ints<HostSpace>("from", counting(4));
  const auto to = ints<HostSpace>("to", counting(4));
  testing::internal::CaptureStderr();
  stiva::deep_copy(DefaultExec(), to, from);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            detail::settings().trace
                ? "stiva: copied 16 B on host, contiguous: \"from\" (4) in Host into \"to\" in Host\n"
                : "");
}

TEST(DeepCopyRefusal, CoversAPointerOfAnotherSpaceWhenChecking) {
  if (!is_checking() || !is_native()) GTEST_SKIP() << "needs STIVA_CHECK=1 and pointer queries";
  const auto device = ints<DefaultSpace>("device", counting(4));
  const auto host = ints<HostSpace>("host", Values(4, 0));
  EXPECT_THAT([&] { stiva::deep_copy(DefaultExec(), host, Ints<HostSpace>(device.data(), 4)); },
              throws<invalid_argument>("stiva::deep_copy", "device memory", "cannot access"));
  EXPECT_EQ(values_of(host), Values(4, 0));
}

}  // namespace
}  // namespace stiva::test
