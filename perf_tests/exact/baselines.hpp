// SPDX-License-Identifier: Apache-2.0
#pragma once

// Ordinary, rounded sums. Each delivers its result to the host, as the exact ones do.

#include <cstdint>

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cublas_v2.h>
#include <cub/device/device_reduce.cuh>
#endif

#include "support/backend.hpp"

namespace stiva::perf {

using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

template <class T>
T kokkos_sum(const Exec& exec, const Kokkos::View<T*>& x) {
  T sum = 0;
  Kokkos::parallel_reduce(
      "sum", Range(exec, 0, x.size()), KOKKOS_LAMBDA(std::int64_t i, T& partial) { partial += x(i); }, sum);
  return sum;
}

#ifdef KOKKOS_ENABLE_CUDA

template <class T>
class BaselineSum {
 public:
  static constexpr const char* name = "cub";

  BaselineSum(const Exec& exec, const Kokkos::View<T*>& x) : exec_(exec), x_(x) {
    cub::DeviceReduce::Sum(nullptr, bytes_, x_.data(), result_.data(), x_.extent_int(0));
    workspace_ = Kokkos::View<char*>("workspace", bytes_);
  }

  T operator()() {
    cub::DeviceReduce::Sum(workspace_.data(), bytes_, x_.data(), result_.data(), x_.extent_int(0),
                           exec_.cuda_stream());
    exec_.fence();
    return result_();
  }

 private:
  Exec exec_;
  Kokkos::View<T*> x_;
  std::size_t bytes_ = 0;
  Kokkos::View<char*> workspace_;
  Kokkos::View<T, Kokkos::SharedHostPinnedSpace> result_{"result"};
};

class BaselineDot {
 public:
  static constexpr const char* name = "cublas";

  BaselineDot(const Exec& exec, const Kokkos::View<double*>& x, const Kokkos::View<double*>& y)
      : x_(x), y_(y) {
    cublasCreate(&handle_);
    cublasSetStream(handle_, exec.cuda_stream());
  }
  BaselineDot(const BaselineDot&) = delete;
  ~BaselineDot() { cublasDestroy(handle_); }

  double operator()() const {
    double dot = 0;
    cublasDdot(handle_, x_.extent_int(0), x_.data(), 1, y_.data(), 1, &dot);
    return dot;
  }

 private:
  Kokkos::View<double*> x_, y_;
  cublasHandle_t handle_ = nullptr;
};

#else

template <class T>
struct BaselineSum {
  static constexpr const char* name = "kokkos";

  Exec exec;
  Kokkos::View<T*> x;

  T operator()() const { return kokkos_sum(exec, x); }
};

struct BaselineDot {
  static constexpr const char* name = "kokkos";

  Exec exec;
  Kokkos::View<double*> x, y;

  KOKKOS_FUNCTION void operator()(std::int64_t i, double& partial) const { partial += x(i) * y(i); }

  double operator()() const {
    double dot = 0;
    Kokkos::parallel_reduce("dot", Range(exec, 0, x.size()), *this, dot);
    return dot;
  }
};

#endif

}  // namespace stiva::perf
