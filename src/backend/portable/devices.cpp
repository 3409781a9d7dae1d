// SPDX-License-Identifier: Apache-2.0
// The answers that Kokkos' public calls can give.

#include <algorithm>
#include <bit>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/backend/machine.hpp>

namespace stiva::detail::backend {
namespace {

using Teams = Kokkos::TeamPolicy<DeviceExec>;

struct AnyTeamKernel {
  KOKKOS_FUNCTION void operator()(const Teams::member_type& /*team*/) const {}
};

}  // namespace

bool is_native() { return false; }

Machine machine(const DeviceExec& exec) {
  static const Machine known = [&] {
    // Kokkos tells nothing of multiprocessors. These are the usual threads, and the least scratch, of any
    // GPU's.
    constexpr int threads = 2048;
    constexpr std::size_t scratch = std::size_t{64} << 10;
    const int largest_team = Teams(exec, 1, 1).team_size_max(AnyTeamKernel(), Kokkos::ParallelForTag());
    return Machine{
        .multiprocessors = std::max(exec.concurrency() / threads, 1),
        .threads_per_multiprocessor = std::min(exec.concurrency(), threads),
        .team_size = static_cast<int>(std::bit_floor<unsigned>(std::min(largest_team, max_team_size))),
        .scratch_per_team = static_cast<std::size_t>(Teams::scratch_size_max(0)),
        .scratch_per_multiprocessor = scratch};
  }();
  return known;
}

DeviceExec create_instance(const DeviceExec& beside, Priority /*priority*/) {
  return Kokkos::Experimental::partition_space(beside, std::vector{1})[0];
}

void shut_down() {}

DeviceInfo device_info(const DeviceExec& exec) {
  return {DeviceExec::name(), DeviceStream(&exec).device(), {}, {}};
}

std::vector<DeviceInfo> devices(const DeviceExec& in_use) {
  return {is_device<DeviceExec> ? device_info(in_use) : host_info()};
}

MemoryKind memory_kind(const void* /*pointer*/) {
  return is_device<DeviceExec> ? MemoryKind::Unknown : MemoryKind::Unregistered;
}

Accessibility accessibility(const DeviceExec& /*exec*/, const void* /*pointer*/) {
  return Accessibility::Unknown;
}

void prefetch(const DeviceExec& /*exec*/, const void* /*memory*/, std::size_t /*bytes*/) {}
void prefetch_to_host(const void* /*memory*/, std::size_t /*bytes*/) {}
void advise(const void* /*memory*/, std::size_t /*bytes*/, Advice /*advice*/) {}

bool has_async_pool() { return false; }
void* allocate_async(const DeviceExec& /*exec*/, std::size_t /*bytes*/) { return nullptr; }
void deallocate_async(const DeviceExec& /*exec*/, void* /*memory*/) {}

}  // namespace stiva::detail::backend
