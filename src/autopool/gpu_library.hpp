// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>

#include "autopool/gpu_calls.hpp"
#include "autopool/symbols.hpp"
#include "autopool/watch_hook.hpp"

namespace stiva::autopool {

// CUDA is intercepted at its driver, where the calls of every runtime and library meet. A runtime then sees
// only the outcome of a retry, and keeps its own record of errors. HIP is intercepted at its runtime.
inline constexpr const char* cuda_library = "libcuda.so";
inline constexpr const char* hip_library = "libamdhip64.so";

template <class Signature>
class GpuFunction;

template <class... Parameters>
class GpuFunction<int(Parameters...)> : public Symbol {
 public:
  /// CUDA's runtime calls the driver directly, perhaps from inside a hook on cudaFree that holds a lock, as
  /// MPICH's does in 4.2.0 to 4.3.0. So autopool must not call that library's hooks on the driver. A hook on
  /// HIP's runtime lies beneath autopool, and must hear of the blocks that it frees.
  constexpr explicit GpuFunction(const char* name)
      : GpuFunction(name, name[0] == 'c' ? Search::Library : Search::Next) {}
  constexpr GpuFunction(const char* name, Search search)
      : Symbol(name[0] == 'c' ? cuda_library : hip_library, name, search) {}

  int operator()(Parameters... arguments) {
    const auto function = reinterpret_cast<int (*)(Parameters...)>(address());
    return function != nullptr ? function(arguments...) : gpu_not_found;
  }
};

/// CUDA's driver or HIP's runtime, behind one set of names.
struct GpuLibrary {
  using Work = std::function<int()>;

  /// Kokkos' name for the memory space.
  const char* space(MemoryKind kind) const;
  /// The thread's device, or -1 if it has none or works in a context that is not the device's primary one.
  int current_device();
  /// Runs `work` with the device current. It skips one on which CUDA has no context, and makes none.
  int on_device(int device, const Work& work);
  /// Runs `work`. If that ends in success, the thread's last error is as it was before.
  int preserving_last_error(const Work& work) const;
  /// Fails as a free of an invalid pointer does.
  int refuse_pointer();
  /// Tells apart the allocations that have had the same address.
  std::uint64_t buffer_id(void* memory);

  bool is_cuda;
#define STIVA_MEMBER(member, cuda, hip, parameters) \
  GpuFunction<int parameters> member{is_cuda ? #cuda : #hip};
  STIVA_GPU_FUNCTIONS(STIVA_MEMBER)
#undef STIVA_MEMBER
};

bool has_primary_context(int cuda_device);

}  // namespace stiva::autopool
