// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstdlib>

#include <stiva/buffer.hpp>
#include <stiva/scratch.hpp>
#include <stiva/usage.hpp>

#include "support/backend.hpp"

namespace stiva::perf {

/// The fastest allocator that the platform itself offers.
class SystemAllocator {
 public:
#ifdef KOKKOS_ENABLE_CUDA
  static constexpr const char* name = "cudaMallocAsync";
  static constexpr bool is_cuda = true;

  explicit SystemAllocator(const Exec& exec) : stream_(exec.cuda_stream()) {
    // By default the driver's pool gives its memory back at every fence.
    cudaMemPool_t driver_pool = nullptr;
    cudaDeviceGetDefaultMemPool(&driver_pool, exec.cuda_device());
    std::uint64_t keep_all = UINT64_MAX;
    cudaMemPoolSetAttribute(driver_pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
  }
  void* allocate(std::size_t bytes) const {
    void* memory = nullptr;
    cudaMallocAsync(&memory, bytes, stream_);
    return memory;
  }
  void free(void* memory) const { cudaFreeAsync(memory, stream_); }

 private:
  cudaStream_t stream_;
#else
  static constexpr const char* name = "malloc";
  static constexpr bool is_cuda = false;

  explicit SystemAllocator(const Exec& /*exec*/) {}
  void* allocate(std::size_t bytes) const { return std::malloc(bytes); }
  void free(void* memory) const { std::free(memory); }
#endif
};

/// Whether all gave memory.
inline bool take_four_views(const ScratchLock<Exec>& scratch, std::size_t count) {
  return is_real(scratch.view<double*>("density", count).data()) &&
         is_real(scratch.view<double*>("momentum", count).data()) &&
         is_real(scratch.view<double*>("energy", count).data()) &&
         is_real(scratch.view<double*>("pressure", count).data());
}

/// An instance with a stream of its own, which costs more to identify than the default one.
inline Exec other_instance() {
  if constexpr (detail::is_synchronous<Exec>)
    return {};
  else
    return Kokkos::Experimental::partition_space(Exec(), std::vector<int>{1})[0];
}

}  // namespace stiva::perf
