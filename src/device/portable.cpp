// SPDX-License-Identifier: Apache-2.0
// The answers that Kokkos' public calls can give.
#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/device/driver.hpp>
#include <stiva/detail/device/pointers.hpp>

namespace stiva {
namespace {

constexpr bool has_device = detail::copying::is_device<detail::driver::Instance>;

}  // namespace

MemoryKind memory_kind(const void* pointer) {
  return has_device && pointer != nullptr ? MemoryKind::Unknown : MemoryKind::Unregistered;
}

std::vector<DeviceInfo> devices() {
  detail::require_running();
  return {has_device ? detail::driver::info(detail::default_instance()) : detail::host_info()};
}

namespace detail::driver {

KeptInstance<Instance> create_stream(Priority /*priority*/) {
  return KeptInstance<Instance>(Kokkos::Experimental::partition_space(default_instance(), std::vector{1})[0]);
}

DeviceInfo info(const Instance& exec) { return {Instance::name(), InstanceStream(exec).device(), {}, {}}; }

void prefetch(const Instance* /*exec*/, const void* /*memory*/, std::size_t /*bytes*/) {}

void advise(const void* /*memory*/, std::size_t /*bytes*/, Advice /*advice*/) {}

}  // namespace detail::driver
}  // namespace stiva
