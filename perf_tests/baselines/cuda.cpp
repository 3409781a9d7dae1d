// SPDX-License-Identifier: Apache-2.0
#include "cuda.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>

#include <Kokkos_Core.hpp>

#ifdef KOKKOS_ENABLE_CUDA
namespace stiva::perf {

void check(bool succeeded) {
  if (!succeeded) throw std::runtime_error("a call to CUDA or one of its libraries failed");
}

double device_seconds(const std::function<void()>& launch) {
  constexpr int launches = 50;
  const cudaStream_t stream = Kokkos::Cuda().cuda_stream();
  cudaEvent_t start = nullptr, stop = nullptr;
  check(cudaEventCreate(&start) == cudaSuccess && cudaEventCreate(&stop) == cudaSuccess);
  launch();
  // The stream sleeps while the launches are queued.
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  check(cudaLaunchHostFunc(stream, sleep, nullptr) == cudaSuccess);
  check(cudaEventRecord(start, stream) == cudaSuccess);
  for (int i = 0; i < launches; ++i) launch();
  float milliseconds = 0;
  check(cudaEventRecord(stop, stream) == cudaSuccess && cudaEventSynchronize(stop) == cudaSuccess &&
        cudaEventElapsedTime(&milliseconds, start, stop) == cudaSuccess);
  check(cudaEventDestroy(start) == cudaSuccess && cudaEventDestroy(stop) == cudaSuccess);
  return milliseconds * 1e-3 / launches;
}

}  // namespace stiva::perf
#endif
