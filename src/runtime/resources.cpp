// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/memory_space.hpp>

#include <mutex>
#include <vector>

#include "pool/immortal.hpp"

#ifdef STIVA_NATIVE_CUDA
#include "cuda/memory.hpp"
#endif

namespace stiva::detail {
namespace {

using Device = Kokkos::DefaultExecutionSpace;
using DeviceRange = Kokkos::RangePolicy<Device, Kokkos::IndexType<std::int64_t>>;

/// Walks memory in aligned words of the pattern; the first and last may stick out of it.
struct PatternWords {
  std::uintptr_t begin, end;
  pool::Pattern pattern;

  PatternWords(const void* memory, std::size_t bytes, pool::Pattern value)
      : begin(reinterpret_cast<std::uintptr_t>(memory)), end(begin + bytes), pattern(value) {}

  DeviceRange range(const Device& exec) const {
    return {exec, static_cast<std::int64_t>(begin / 4), static_cast<std::int64_t>((end + 3) / 4)};
  }
  KOKKOS_FUNCTION unsigned char byte_at(std::uintptr_t address) const {
    return static_cast<unsigned char>(pattern >> (8 * (address % 4)));
  }

  KOKKOS_FUNCTION void operator()(std::int64_t word) const {
    const std::uintptr_t first = static_cast<std::uintptr_t>(word) * 4;
    if (first >= begin && first + 4 <= end) {
      *reinterpret_cast<pool::Pattern*>(first) = pattern;
      return;
    }
    for (std::uintptr_t at = Kokkos::max(first, begin); at < Kokkos::min(first + 4, end); ++at)
      *reinterpret_cast<unsigned char*>(at) = byte_at(at);
  }

  KOKKOS_FUNCTION void operator()(std::int64_t word, std::size_t& difference) const {
    const std::uintptr_t first = static_cast<std::uintptr_t>(word) * 4;
    if (first >= begin && first + 4 <= end && *reinterpret_cast<const pool::Pattern*>(first) == pattern)
      return;
    for (std::uintptr_t at = Kokkos::max(first, begin); at < Kokkos::min(first + 4, end); ++at)
      if (*reinterpret_cast<const unsigned char*>(at) != byte_at(at))
        difference = Kokkos::min<std::size_t>(difference, at - begin);
  }
};

// Device memory is lent under device instances only.
Device device_of(const pool::Stream* stream) {
  return stream != nullptr ? static_cast<const InstanceStream<Device>*>(stream)->exec() : Device();
}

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

void KokkosResource::fill(const pool::Stream* stream, void* memory, std::size_t bytes,
                          pool::Pattern pattern) {
  if (is_host_accessible()) return MemoryResource::fill(stream, memory, bytes, pattern);
  const Device exec = device_of(stream);
  const PatternWords words(memory, bytes, pattern);
  Kokkos::parallel_for("stiva::write_pattern", words.range(exec), words);
  if (stream == nullptr) exec.fence("stiva::write_pattern");
}

std::size_t KokkosResource::find_difference(const pool::Stream* stream, const void* memory, std::size_t bytes,
                                            pool::Pattern pattern) {
  if (is_host_accessible() || bytes == 0)
    return MemoryResource::find_difference(stream, memory, bytes, pattern);
  // Kokkos' reductions on one instance share its scratch space, which is not safe from several threads.
  static Immortal<std::mutex> one_at_a_time;
  const std::lock_guard lock(*one_at_a_time);
  const PatternWords words(memory, bytes, pattern);
  std::size_t first = 0;
  Kokkos::parallel_reduce("stiva::check_pattern", words.range(device_of(stream)), words,
                          Kokkos::Min<std::size_t>(first));
  return std::min(first, bytes);
}

pool::MemoryResource& find_resource(const char* name, ResourceFactory make) {
  static Immortal<Resources> resources;
  const std::lock_guard lock(resources->mutex);
  for (const auto& resource : resources->all)
    if (resource->name() == name) return *resource;
  return *resources->all.emplace_back(make());
}

}  // namespace stiva::detail
