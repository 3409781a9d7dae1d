// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <stiva/errors.hpp>

// All that the pool knows of devices. Kokkos, CUDA and the tests' simulated device implement it.
namespace stiva::pool {

/// A point in a stream, such as a CUDA event. It may outlive its stream.
class STIVA_API Mark {
 public:
  virtual ~Mark() = default;
  /// Whether the work before the point is done. Does not block.
  virtual bool ready() const = 0;
  virtual void wait() const = 0;
};

using StreamId = std::uint64_t;
/// Shared by all streams whose work is done when the call that queued it returns.
inline constexpr StreamId synchronous = 0;

/// A queue of work that runs in order. The defaults suit a stream that can only be waited for.
class STIVA_API Stream {
 public:
  virtual ~Stream() = default;
  /// A stream may get the id of an earlier one only after that one's work is done. Must not be called while
  /// the stream captures a graph.
  virtual StreamId id() const = 0;
  virtual int device() const { return 0; }
  /// Whether work is being recorded into a graph instead of run.
  virtual bool is_capturing() const { return false; }
  /// True only if all queued work is known to be done. Does not block.
  virtual bool is_idle() const { return false; }
  /// The point after the work queued so far, or null if this stream cannot mark one.
  virtual std::shared_ptr<Mark> mark() const { return nullptr; }
  /// Blocks until the queued work is done.
  virtual void wait() const = 0;
  /// Makes work that is queued from now on wait for the mark.
  virtual void wait_for(const Mark& point) const { point.wait(); }
};

/// Makes work that is queued on `later` from now on wait for the work queued on `earlier` so far.
inline void order_after(const Stream& later, const Stream& earlier) {
  if (const auto point = earlier.mark())
    later.wait_for(*point);
  else
    earlier.wait();
}

class PatternEngine;
class Sanitizer;

/// A memory space.
class STIVA_API MemoryResource {
 public:
  MemoryResource(std::string name, std::size_t alignment, bool is_stream_ordered)
      : name_(std::move(name)), alignment_(alignment), is_stream_ordered_(is_stream_ordered) {}
  virtual ~MemoryResource() = default;

  const std::string& name() const { return name_; }
  /// Every loan is aligned to this power of two.
  std::size_t alignment() const { return alignment_; }
  /// True for a device's own memory, which is reused in the order of its stream. The host may write to any
  /// other memory as soon as it is lent, so that is reused only after its earlier work is done.
  bool is_stream_ordered() const { return is_stream_ordered_; }
  /// True for all memory that is not stream-ordered, and for a device's own on MI300A and Grace Hopper.
  virtual bool is_host_reachable() const { return !is_stream_ordered_; }

  /// On the stream's device. Null when memory has run out.
  virtual void* allocate(const Stream& stream, const char* label, std::size_t bytes) = 0;
  /// No queued work uses the memory any more.
  virtual void deallocate(const char* label, void* memory, std::size_t bytes) = 0;
  /// Blocks until the work of every stream is done.
  virtual void wait_for_all_streams() = 0;

  /// The driver's own stream-ordered pool, where there is one.
  virtual bool has_async_pool() const { return false; }
  virtual void* allocate_async(const Stream& /*stream*/, std::size_t /*bytes*/) { return nullptr; }
  virtual void deallocate_async(const Stream& /*stream*/, void* /*memory*/) {}

  /// What STIVA_CHECK writes and compares this memory with. The default serves memory that the host can
  /// touch.
  virtual PatternEngine& patterns();
  /// Null unless a device sanitizer is attached.
  virtual Sanitizer* sanitizer() { return nullptr; }

 private:
  std::string name_;
  std::size_t alignment_;
  bool is_stream_ordered_;
};

}  // namespace stiva::pool
