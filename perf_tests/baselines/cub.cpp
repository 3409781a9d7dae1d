// SPDX-License-Identifier: Apache-2.0
#include "cub.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "cuda.hpp"

namespace stiva::perf {
namespace {

template <class Algorithm>
auto launcher(const Algorithm& algorithm) {
  const cudaStream_t stream = Kokkos::Cuda().cuda_stream();
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes, stream) == cudaSuccess);
  const Kokkos::View<char*> storage("storage", bytes);
  return [=]() mutable { check(algorithm(storage.data(), bytes, stream) == cudaSuccess); };
}

template <class Algorithm>
std::function<void()> waiting_launcher(const Algorithm& algorithm) {
  return [launch = launcher(algorithm), stream = Kokkos::Cuda().cuda_stream()]() mutable {
    launch();
    check(cudaStreamSynchronize(stream) == cudaSuccess);
  };
}

template <class T>
auto sum_algorithm(const Kokkos::View<const T*>& x, T* result) {
  return [=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(storage, bytes, x.data(), result, x.extent_int(0), stream);
  };
}

struct IsPositive {
  __device__ bool operator()(double x) const { return x > 0; }
};

}  // namespace

template <class T>
std::function<T()> cub_sum(const Kokkos::View<const T*>& x) {
  const Kokkos::View<T, Kokkos::SharedHostPinnedSpace> result("result");
  return [=, run = waiting_launcher(sum_algorithm(x, result.data()))] {
    run();
    return result();
  };
}
template std::function<float()> cub_sum(const Kokkos::View<const float*>&);
template std::function<double()> cub_sum(const Kokkos::View<const double*>&);

template <class T>
std::function<void()> cub_sum_into(const Kokkos::View<const T*>& x, T* result) {
  return launcher(sum_algorithm(x, result));
}
template std::function<void()> cub_sum_into(const Kokkos::View<const float*>&, float*);
template std::function<void()> cub_sum_into(const Kokkos::View<const double*>&, double*);

template <class T>
std::function<void()> cub_exclusive_sum(const Kokkos::View<T*>& x, const Kokkos::View<T*>& out) {
  return waiting_launcher([=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceScan::ExclusiveSum(storage, bytes, x.data(), out.data(), x.extent_int(0), stream);
  });
}
template std::function<void()> cub_exclusive_sum(const Kokkos::View<int*>&, const Kokkos::View<int*>&);
template std::function<void()> cub_exclusive_sum(const Kokkos::View<double*>&, const Kokkos::View<double*>&);

std::function<void()> cub_segmented_sum(const Kokkos::View<double*>& x, const Kokkos::View<int*>& offsets,
                                        const Kokkos::View<double*>& out) {
  return waiting_launcher([=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSegmentedReduce::Sum(storage, bytes, x.data(), out.data(), out.extent_int(0),
                                           offsets.data(), offsets.data() + 1, stream);
  });
}

std::function<void()> cub_select(const Kokkos::View<double*>& x, const Kokkos::View<double*>& out) {
  const Kokkos::View<int> count("count");
  return waiting_launcher([=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceSelect::If(storage, bytes, x.data(), out.data(), count.data(), x.extent_int(0),
                                 IsPositive(), stream);
  });
}

std::function<void()> cub_batched_copy(const std::vector<ByteCopy>& copies) {
  const auto column = [&](auto member) {
    const Kokkos::View<std::remove_cvref_t<decltype(member(copies[0]))>*> view("column", copies.size());
    const auto mirror = Kokkos::create_mirror(view);
    for (std::size_t i = 0; i < copies.size(); ++i) mirror(i) = member(copies[i]);
    Kokkos::deep_copy(view, mirror);
    return view;
  };
  // Kokkos would read a View of pointers as one of rank 2.
  const auto to = column([](const ByteCopy& copy) { return reinterpret_cast<std::uintptr_t>(copy.to); });
  const auto from = column([](const ByteCopy& copy) { return reinterpret_cast<std::uintptr_t>(copy.from); });
  const auto sizes = column([](const ByteCopy& copy) { return static_cast<unsigned>(copy.bytes); });
  return waiting_launcher([=](void* storage, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceMemcpy::Batched(storage, bytes, reinterpret_cast<void**>(from.data()),
                                      reinterpret_cast<void**>(to.data()), sizes.data(), sizes.extent_int(0),
                                      stream);
  });
}

}  // namespace stiva::perf
#endif
