// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/runtime/memory_space.hpp>

#include <mutex>
#include <vector>

#include "support/immortal.hpp"

#ifdef STIVA_NATIVE_CUDA
#include "cuda/memory.hpp"
#endif

namespace stiva::detail {
namespace {

struct Resources {
  Resources() {
#ifdef STIVA_NATIVE_CUDA
    all.push_back(cuda::make_device_resource());
#endif
    // The first of a name is the one that is found.
    all.push_back(std::make_unique<SpaceResource<Kokkos::HostSpace>>());
    all.push_back(std::make_unique<SpaceResource<DeviceSpace>>());
    all.push_back(std::make_unique<SpaceResource<PinnedSpace>>());
    all.push_back(std::make_unique<SpaceResource<SharedSpace>>());
  }

  std::mutex mutex;
  std::vector<std::unique_ptr<pool::MemoryResource>> all;
};

}  // namespace

void KokkosResource::wait_for_all_streams() { Kokkos::fence("stiva::free"); }

pool::MemoryResource& find_resource(const char* name, ResourceFactory make) {
  static Immortal<Resources> resources;
  const std::lock_guard lock(resources->mutex);
  for (const auto& resource : resources->all)
    if (resource->name() == name) return *resource;
  return *resources->all.emplace_back(make());
}

}  // namespace stiva::detail
