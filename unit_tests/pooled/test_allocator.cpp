// SPDX-License-Identifier: Apache-2.0
#include <stiva/std_allocator.hpp>

#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "support/int_views.hpp"

#ifdef KOKKOS_ENABLE_CUDA
// nvcc does not treat its own headers as the system's, and those of CUDA 12 shadow names.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#include <thrust/execution_policy.h>
#include <thrust/sort.h>
#pragma GCC diagnostic pop
#endif

namespace stiva::test {
namespace {

template <class T>
using HostAllocator = StdAllocator<T, Kokkos::HostSpace>;

STIVA_BACKEND_SUITE(StdAllocators);

TYPED_TEST(StdAllocators, ServeContainers) {
  const Pool pool;
  const HostAllocator<int> allocator(TypeParam(), pool);
  {
    std::vector<int, HostAllocator<int>> numbers(allocator);
    for (int i = 0; i < 1000; ++i) numbers.push_back(i);
    const auto moved = std::move(numbers);
    numbers = {1, 2};
    EXPECT_EQ(std::accumulate(moved.begin(), moved.end(), numbers[1]), 499'502);
    EXPECT_EQ(pool.usage<Kokkos::HostSpace>().in_use, (moved.capacity() + numbers.capacity()) * sizeof(int));

    std::map<int, std::string, std::less<>, HostAllocator<std::pair<const int, std::string>>> names(
        allocator);
    names[1] = "one";
    EXPECT_EQ(names.at(1), "one");
  }
  EXPECT_EQ(pool.usage<Kokkos::HostSpace>().in_use, 0U);
}

TYPED_TEST(StdAllocators, RefuseWhatCannotBeHad) {
  Pool pool;
  pool.set_limit<TypeParam>(1 << 20);
  const StdAllocator<double, typename TypeParam::memory_space> allocator(TypeParam(), pool);
  EXPECT_THROW((void)allocator.allocate(SIZE_MAX / 4), std::bad_array_new_length);
  EXPECT_THAT([&] { (void)allocator.allocate(1 << 20); }, throws<OutOfMemory>("stiva::StdAllocator"));
  allocator.deallocate(allocator.allocate(0), 0);
}

TEST(StdAllocatorDeathTest, NamesAPointerThatIsNotItsOwn) {
  int other = 0;
  EXPECT_DEATH(HostAllocator<int>().deallocate(&other, 1), "given back twice, or never allocated");
}

#ifdef KOKKOS_ENABLE_CUDA
TEST(StdAllocator, GivesThrustItsStorageWhenWarm) {
  const Kokkos::Cuda exec;
  const Pool pool;
  StdAllocator<char> allocator(exec, pool);
  Values reversed = counting(100'000);
  std::ranges::reverse(reversed);
  const auto keys = ints<DefaultSpace>("keys", reversed);
  for (int round = 0; round < 3; ++round)
    thrust::sort(thrust::cuda::par(allocator).on(exec.cuda_stream()), keys.data(), keys.data() + keys.size());
  EXPECT_EQ(values_of(keys), counting(100'000));
  EXPECT_GE(pool.usage().peak, 400'000U);
  EXPECT_EQ(pool.usage().upstream_allocations, 1U);
}
#endif

}  // namespace
}  // namespace stiva::test
