// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "pool/patterns.hpp"

namespace stiva::test {

/// A device in host memory. Work on a held stream stays queued until the test lets it go, or until the host
/// waits for it: a wait runs the work, which is what blocking would come to, and is counted.
class SimulatedDevice : public pool::MemoryResource, private pool::PatternEngine {
 public:
  struct Traits {
    bool is_host_accessible = false;
    bool has_marks = true;  ///< false is the portable path
    bool has_async_pool = false;
    std::size_t misalignment = 0;
    bool is_unified = false;  ///< a device's own memory, which the host can reach too
  };
  class Stream;

  explicit SimulatedDevice(Traits traits);
  /// Fails the test if memory is still allocated.
  ~SimulatedDevice() override;

  Stream make_stream();
  /// One whose work runs at once, with the id that host instances share.
  Stream make_synchronous_stream();

  void* allocate(const pool::Stream& stream, const char* label, std::size_t bytes) override;
  /// Fails the test if queued work would still touch the memory.
  void deallocate(const char* label, void* memory, std::size_t bytes) override;
  void wait_for_all_streams() override;
  bool is_host_reachable() const override { return !is_stream_ordered() || traits_.is_unified; }
  bool has_async_pool() const override { return traits_.has_async_pool; }
  void* allocate_async(const pool::Stream& stream, std::size_t bytes) override;
  void deallocate_async(const pool::Stream& stream, void* memory) override;
  pool::PatternEngine& patterns() override { return *this; }
  std::uint64_t first_difference() const override { return pool::host_patterns().first_difference(); }
  void check_and_fill(const pool::Stream* stream, std::span<const pool::MemoryRange> ranges) override;

  std::atomic<std::size_t> capacity = SIZE_MAX;
  /// Is asked before each allocation, with the number of earlier attempts.
  std::function<bool(std::size_t)> should_fail;

  std::atomic<std::size_t> allocated = 0, attempts = 0, allocations = 0;
  std::atomic<std::size_t> host_waits = 0, global_waits = 0, marks = 0;

 private:
  struct Queue;
  class Point;
  struct Work {
    const std::byte* begin = nullptr;
    const std::byte* end = nullptr;
    std::function<void()> run;
    std::shared_ptr<const Point> after;
  };
  struct Queue {
    pool::StreamId id = pool::synchronous;
    std::deque<Work> work;
    std::size_t done = 0;
    bool is_held = false;
    bool is_capturing = false;
  };

  void* allocate_bytes(std::size_t bytes);
  void free_bytes(void* memory);
  void run_until(Queue& queue, std::size_t position);
  void run_what_can_run();

  const Traits traits_;
  std::recursive_mutex mutex_;
  std::deque<Queue> queues_;
  std::map<void*, std::size_t> blocks_;
};

/// A handle, like an execution space instance.
class SimulatedDevice::Stream final : public pool::Stream {
 public:
  Stream(SimulatedDevice& device, Queue& queue) : device_(&device), queue_(&queue) {}

  void hold() const;
  void let_go() const;
  void set_capturing(bool is_capturing) const { queue_->is_capturing = is_capturing; }
  /// Queues work on a range of memory.
  void queue(const void* memory, std::size_t bytes, std::function<void()> run) const;
  /// Queue a write of `value` to every byte, and a check that fails the test if a byte has another.
  void write(void* memory, std::size_t bytes, unsigned char value) const;
  void expect(const void* memory, std::size_t bytes, unsigned char value) const;
  bool has_queued_work() const;

  pool::StreamId id() const override { return queue_->id; }
  bool is_capturing() const override { return queue_->is_capturing; }
  bool is_idle() const override;
  std::shared_ptr<pool::Mark> mark() const override;
  void wait() const override;
  void wait_for(const pool::Mark& point) const override;

 private:
  SimulatedDevice* device_;
  Queue* queue_;
};

}  // namespace stiva::test
