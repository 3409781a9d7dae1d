// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include <gmock/gmock.h>

#include "pool/memory_pool.hpp"
#include "simulated_device.hpp"

namespace stiva::test {

inline constexpr std::size_t KiB = 1024, MiB = 1024 * KiB;

using SimulatedStream = SimulatedDevice::Stream;

/// A pool on a simulated device.
struct Rig {
  explicit Rig(SimulatedDevice::Traits traits = {}, const pool::PoolOptions& options = {})
      : device(traits),
        stream(device.make_stream()),
        memory_pool(pool::MemoryPool::make([options] { return options; })) {}

  Usage usage() const { return memory_pool->usage(device); }
  PeakReport report() const { return memory_pool->reports().at(0); }

  SimulatedDevice device;
  SimulatedStream stream;
  std::shared_ptr<pool::MemoryPool> memory_pool;
};

/// What ScratchLock and Buffer are, without Views.
class Lock {
 public:
  explicit Lock(Rig& rig) : Lock(rig, rig.stream) {}
  Lock(Rig& rig, const SimulatedStream& stream) : rig_(&rig), borrower_(&pool::Borrower::open()) {
    borrower_->set_stream<SimulatedStream>(stream);
    borrower_->set_pool(rig.memory_pool);
  }

  void* take(const pool::Request& request) { return borrower_->take(rig_->device, request); }
  void* take(std::size_t bytes, Label label = "scratch") { return take({label, bytes}); }
  void* take_buffer(std::size_t bytes, Allocator allocator = Allocator::Default) {
    return take({.label = "buffer", .bytes = bytes, .is_buffer = true, .allocator = allocator});
  }
  /// As Buffer::realloc.
  void* realloc(const SimulatedStream& stream, std::size_t bytes) {
    if (void* memory = borrower_->resize(stream, bytes)) return memory;
    pool::Request request = borrower_->origin();
    request.bytes = bytes;
    request.is_buffer = true;
    Lock next(*rig_, stream);
    next.borrower_->succeed(*borrower_);
    void* const memory = next.take(request);
    *this = std::move(next);
    return memory;
  }
  void also_used_on(const SimulatedStream& other) { borrower_->also_used_on(*Lock(*rig_, other).borrower_); }
  void release() { borrower_->release(); }
  pool::Borrower& borrower() { return *borrower_; }

 private:
  struct Drop {
    void operator()(pool::Borrower* borrower) const { borrower->drop(); }
  };

  Rig* rig_;
  std::unique_ptr<pool::Borrower, Drop> borrower_;
};

/// The kinds of memory and stream that the pool treats differently.
inline auto device_kinds() {
  return testing::Values(SimulatedDevice::Traits{false, true}, SimulatedDevice::Traits{false, false},
                         SimulatedDevice::Traits{true, true}, SimulatedDevice::Traits{true, false});
}

inline std::string device_kind_name(const testing::TestParamInfo<SimulatedDevice::Traits>& info) {
  return std::string(info.param.is_host_accessible ? "Pinned" : "Device") +
         (info.param.has_marks ? "" : "Portable");
}

}  // namespace stiva::test
