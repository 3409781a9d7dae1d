// SPDX-License-Identifier: Apache-2.0
#include "simulated_device.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include <gtest/gtest.h>

namespace stiva::test {

using Guard = std::lock_guard<std::recursive_mutex>;
constexpr std::size_t device_alignment = 256;

class SimulatedDevice::Point final : public pool::Mark {
 public:
  Point(SimulatedDevice& device, Queue& queue)
      : device_(&device), queue_(&queue), position_(queue.done + queue.work.size()) {}

  bool ready() const override {
    const Guard guard(device_->mutex_);
    return queue_->done >= position_;
  }
  void wait() const override {
    const Guard guard(device_->mutex_);
    if (!ready()) ++device_->host_waits;
    reach();
    device_->run_what_can_run();
  }
  void reach() const { device_->run_until(*queue_, position_); }

 private:
  SimulatedDevice* device_;
  Queue* queue_;
  std::size_t position_;
};

SimulatedDevice::SimulatedDevice(Traits traits)
    : MemoryResource("Cuda", device_alignment, !traits.is_host_accessible), traits_(traits) {}

SimulatedDevice::~SimulatedDevice() {
  SimulatedDevice::wait_for_all_streams();
  EXPECT_EQ(allocated, 0U) << "the pool has leaked";
}

SimulatedDevice::Stream SimulatedDevice::make_stream() {
  const Guard guard(mutex_);
  Queue& queue = queues_.emplace_back();
  queue.id = queues_.size();
  return {*this, queue};
}

SimulatedDevice::Stream SimulatedDevice::make_synchronous_stream() {
  const Guard guard(mutex_);
  return {*this, queues_.emplace_back()};
}

void SimulatedDevice::run_until(Queue& queue, std::size_t position) {
  for (; queue.done < position; ++queue.done) {
    const Work& work = queue.work.front();
    if (work.after) work.after->reach();
    if (work.run) work.run();
    queue.work.pop_front();
  }
}

void SimulatedDevice::run_what_can_run() {
  for (bool has_run = true; std::exchange(has_run, false);) {
    for (Queue& queue : queues_) {
      while (!queue.is_held && !queue.work.empty() &&
             (!queue.work[0].after || queue.work[0].after->ready())) {
        run_until(queue, queue.done + 1);
        has_run = true;
      }
    }
  }
}

void* SimulatedDevice::allocate_bytes(std::size_t bytes) {
  const Guard guard(mutex_);
  const std::size_t attempt = attempts++;
  if (bytes > capacity - allocated || bytes > std::size_t{1} << 32 || (should_fail && should_fail(attempt)))
    return nullptr;
  auto* memory =
      static_cast<std::byte*>(operator new(bytes + traits_.misalignment, std::align_val_t{device_alignment}));
  allocated += bytes;
  blocks_[memory + traits_.misalignment] = bytes;
  return memory + traits_.misalignment;
}

void SimulatedDevice::free_bytes(void* memory) {
  operator delete(static_cast<std::byte*>(memory) - traits_.misalignment, std::align_val_t{device_alignment});
}

void* SimulatedDevice::allocate(const pool::Stream& /*stream*/, const char* /*label*/, std::size_t bytes) {
  void* memory = allocate_bytes(bytes);
  if (memory != nullptr) ++allocations;
  return memory;
}

void SimulatedDevice::deallocate(const char* /*label*/, void* memory, std::size_t bytes) {
  const Guard guard(mutex_);
  EXPECT_EQ(blocks_.extract(memory).mapped(), bytes);
  const auto* begin = static_cast<const std::byte*>(memory);
  for (const Queue& queue : queues_)
    for (const Work& work : queue.work)
      ASSERT_FALSE(work.begin < begin + bytes && begin < work.end) << "freed under queued work";
  allocated -= bytes;
  free_bytes(memory);
}

void* SimulatedDevice::allocate_async(const pool::Stream& /*stream*/, std::size_t bytes) {
  return allocate_bytes(bytes);
}

void SimulatedDevice::deallocate_async(const pool::Stream& stream, void* memory) {
  const Guard guard(mutex_);
  allocated -= blocks_.extract(memory).mapped();
  static_cast<const Stream&>(stream).queue(nullptr, 0, [this, memory] { free_bytes(memory); });
}

void SimulatedDevice::wait_for_all_streams() {
  const Guard guard(mutex_);
  ++global_waits;
  for (Queue& queue : queues_) Point(*this, queue).reach();
}

void SimulatedDevice::check_and_fill(const pool::Stream* stream, std::span<const pool::MemoryRange> ranges) {
  if (stream == nullptr || !is_stream_ordered()) return pool::host_patterns().check_and_fill(nullptr, ranges);
  for (const pool::MemoryRange& range : ranges)
    static_cast<const Stream*>(stream)->queue(
        range.begin, range.bytes, [range] { pool::host_patterns().check_and_fill(nullptr, {&range, 1}); });
}

void SimulatedDevice::Stream::hold() const {
  const Guard guard(device_->mutex_);
  queue_->is_held = queue_->id != pool::synchronous;
}

void SimulatedDevice::Stream::let_go() const {
  const Guard guard(device_->mutex_);
  queue_->is_held = false;
  device_->run_what_can_run();
}

void SimulatedDevice::Stream::queue(const void* memory, std::size_t bytes, std::function<void()> run) const {
  const Guard guard(device_->mutex_);
  const auto* begin = static_cast<const std::byte*>(memory);
  queue_->work.push_back({begin, begin + bytes, std::move(run), nullptr});
  device_->run_what_can_run();
}

// The device's work is not instrumented, as on a real one: it may run after its loan has ended.
__attribute__((no_sanitize_address)) static void set_bytes(void* memory, std::size_t bytes,
                                                           unsigned char value) {
  for (std::size_t i = 0; i < bytes; ++i) static_cast<volatile unsigned char*>(memory)[i] = value;
}

__attribute__((no_sanitize_address)) static bool has_only(const void* memory, std::size_t bytes,
                                                          unsigned char value) {
  for (std::size_t i = 0; i < bytes; ++i)
    if (static_cast<const volatile unsigned char*>(memory)[i] != value) return false;
  return true;
}

void SimulatedDevice::Stream::write(void* memory, std::size_t bytes, unsigned char value) const {
  queue(memory, bytes, [=] { set_bytes(memory, bytes, value); });
}

void SimulatedDevice::Stream::expect(const void* memory, std::size_t bytes, unsigned char value) const {
  queue(memory, bytes, [=] { EXPECT_TRUE(has_only(memory, bytes, value)) << "queued work lost its data"; });
}

bool SimulatedDevice::Stream::has_queued_work() const {
  const Guard guard(device_->mutex_);
  return !queue_->work.empty();
}

bool SimulatedDevice::Stream::is_idle() const {
  return id() == pool::synchronous || (device_->traits_.has_marks && !has_queued_work());
}

std::shared_ptr<pool::Mark> SimulatedDevice::Stream::mark() const {
  if (!device_->traits_.has_marks) return nullptr;
  const Guard guard(device_->mutex_);
  ++device_->marks;
  return std::make_shared<Point>(*device_, *queue_);
}

void SimulatedDevice::Stream::wait() const {
  const Guard guard(device_->mutex_);
  Point(*device_, *queue_).wait();
}

void SimulatedDevice::Stream::wait_for(const pool::Mark& point) const {
  if (id() == pool::synchronous) return point.wait();
  const Guard guard(device_->mutex_);
  queue_->work.push_back(
      {nullptr, nullptr, nullptr, std::make_shared<Point>(static_cast<const Point&>(point))});
  device_->run_what_can_run();
}

}  // namespace stiva::test
