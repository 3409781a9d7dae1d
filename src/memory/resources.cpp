// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/memory/memory_space.hpp>

#include <mutex>
#include <vector>

#include <stiva/detail/backend/device.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

/// HostSpace::deallocate fences every instance. The pool has no need of that, and inside a host kernel it
/// would never return. So this allocates as HostSpace does, and tells Kokkos Tools the same.
class HostResource final : public SpaceResource<Kokkos::HostSpace> {
 public:
  void* allocate(const pool::Stream& /*stream*/, const char* label, std::size_t bytes) override {
    void* const memory = operator new(bytes, std::align_val_t{alignment()}, std::nothrow);
    if (memory != nullptr && Kokkos::Tools::profileLibraryLoaded())
      Kokkos::Tools::allocateData(handle_, label, memory, bytes);
    return memory;
  }
  void deallocate(const char* label, void* memory, std::size_t bytes) override {
    if (Kokkos::Tools::profileLibraryLoaded()) Kokkos::Tools::deallocateData(handle_, label, memory, bytes);
    operator delete(memory, std::align_val_t{alignment()});
  }

 private:
  Kokkos::Tools::SpaceHandle handle_ = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
};

class DeviceResource final : public SpaceResource<DeviceSpace> {
 public:
  // A host instance could not order the driver's pool.
  bool has_async_pool() const override { return !is_host_reachable() && backend::has_async_pool(); }
  void* allocate_async(const pool::Stream& stream, std::size_t bytes) override {
    return backend::allocate_async(static_cast<const DeviceStream&>(stream).exec(), bytes);
  }
  void deallocate_async(const pool::Stream& stream, void* memory) override {
    backend::deallocate_async(static_cast<const DeviceStream&>(stream).exec(), memory);
  }
  pool::Sanitizer* sanitizer() override { return backend::sanitizer(); }
};

struct Resources {
  Resources() {
    // The first of a name is the one that is found.
    all.push_back(std::make_unique<HostResource>());
    all.push_back(std::make_unique<DeviceResource>());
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
  if (make != nullptr) keep_loaded(reinterpret_cast<const void*>(make));
  const std::lock_guard lock(resources->mutex);
  for (const auto& resource : resources->all)
    if (resource->name() == name) return *resource;
  return *resources->all.emplace_back(make());
}

}  // namespace stiva::detail
