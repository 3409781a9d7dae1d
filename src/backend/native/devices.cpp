// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/backend/machine.hpp>

#include "backend/native/calls.hpp"

namespace stiva::detail::backend {
namespace {

DeviceInfo fixed_info(int device) {
  gpu::Properties properties{};
  if (!gpu::succeeded(STIVA_GPU(GetDeviceProperties)(&properties, device)))
    return {DeviceExec::name(), device, {}, {}};
  return {properties.name, device, {}, properties.totalGlobalMem};
}

}  // namespace

Machine machine(const DeviceExec& exec) {
  const gpu::Properties& device = gpu::properties_of(exec);
  return {.multiprocessors = device.multiProcessorCount,
          .threads_per_multiprocessor = device.maxThreadsPerMultiProcessor,
          .team_size = std::min(max_team_size, device.maxThreadsPerBlock),
          .scratch_per_team = device.sharedMemPerBlock,
          .scratch_per_multiprocessor = gpu::scratch_per_multiprocessor(device),
          .cache_bytes = static_cast<std::size_t>(device.l2CacheSize),
          .can_poll = gpu::can_poll(device),
          .stages_pageable_memory = gpu::stages_pageable_memory(device)};
}

DeviceInfo device_info(const DeviceExec& exec) {
  const gpu::OnDevice current(gpu::device_of(exec));
  DeviceInfo device = fixed_info(gpu::device_of(exec));
  std::size_t free = 0;
  std::size_t total = 0;
  if (gpu::succeeded(STIVA_GPU(MemGetInfo)(&free, &total))) device.free_bytes = free;
  return device;
}

std::vector<DeviceInfo> devices(const DeviceExec& in_use) {
  gpu::attach_thread(gpu::device_of(in_use));
  int count = 0;
  gpu::succeeded(STIVA_GPU(GetDeviceCount)(&count));
  std::vector<DeviceInfo> all;
  all.reserve(count);
  for (int id = 0; id < count; ++id)
    all.push_back(id == gpu::device_of(in_use) ? device_info(in_use) : fixed_info(id));
  return all;
}

}  // namespace stiva::detail::backend
