// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <vector>

#include <stiva/detail/pool/interfaces.hpp>
#include <stiva/detail/support/settings.hpp>
#include <stiva/label.hpp>

namespace stiva::pool {

class Arena;
class MemoryPool;
class SpacePool;
struct Chunk;

/// Chooses the patterns of STIVA_CHECK. A complex type counts as its parts.
enum class ValueKind : std::uint8_t { Other, Integer, Float, Double, OtherFloating };

struct Request {
  Label label;
  std::size_t bytes;
  std::size_t alignment = 1;  ///< of the value type
  ValueKind values = ValueKind::Other;
  bool is_buffer = false;
  std::uint16_t header_bytes = 0;  ///< room in front of the data, which is in no figure
  Allocator allocator = Allocator::Default;
};

/// Holds a Stream of any type in place. The pool owns every such object, so that close_all() can end the
/// streams and loans while their handles live on.
class STIVA_API StreamHolder {
 public:
  template <class Adaptor, class Argument>
  void set_stream(const Argument& argument) {
    static_assert(sizeof(Adaptor) <= sizeof(storage_) && alignof(Adaptor) <= alignof(std::max_align_t));
    stream_ = new (static_cast<void*>(storage_)) Adaptor(argument);
  }
  bool is_closed() const noexcept { return stream_ == nullptr; }
  /// Throws MisuseError after close_all().
  const Stream& stream() const {
    if (stream_ == nullptr) throw_closed();
    return *stream_;
  }
  void close_stream() noexcept;

  /// Asks the stream for its id and device, once. Throws MisuseError while it captures a graph.
  void identify(std::string_view label);
  /// Replaces identify() for a stream whose type says that it is synchronous.
  void identify_as_synchronous() noexcept { state_ = Synchronous; }
  bool is_synchronous() const noexcept { return state_ == Synchronous; }
  StreamId id() const noexcept { return id_; }
  int device() const noexcept { return device_; }

 private:
  [[noreturn]] static void throw_closed();

  alignas(64) std::byte storage_[64];  // no two holders share a cache line
  Stream* stream_ = nullptr;
  StreamId id_ = synchronous;
  int device_ = 0;
  enum { Unknown, Identified, Synchronous } state_ = Unknown;
};

/// The number of handles on an object.
class Counted {
 public:
  void share() noexcept { sharers_.fetch_add(1, std::memory_order_relaxed); }
  /// True for the last owner, who needs no read-modify-write: nobody else can share the object.
  bool unshare() noexcept {
    if (owners() != 1 && sharers_.fetch_sub(1, std::memory_order_acq_rel) != 0) return false;
    sharers_.store(0, std::memory_order_relaxed);
    return true;
  }
  int owners() const noexcept { return 1 + sharers_.load(std::memory_order_acquire); }

 private:
  std::atomic<int> sharers_ = 0;  // beside the first
};

/// An instance that a queue, an event or also_used_on keeps.
class STIVA_API KeptStream final : public StreamHolder, public Counted {};

/// The state behind a lock: its stream and its loans. One thread at a time may use it.
class STIVA_API Borrower : public StreamHolder {
 public:
  /// Chooses the pool of later loans, and keeps it alive. The global pool lasts for ever, so its pointer has
  /// no use count, and it needs no lease.
  void set_pool(const std::shared_ptr<MemoryPool>& pool) {
    set_pool(*pool);
    if (pool.use_count() != 0) lease_pool();
  }
  void set_pool(MemoryPool& lasting) noexcept {
    if (std::exchange(pool_, &lasting) != &lasting) stack_resource_ = nullptr;
  }

  /// Null for zero bytes. Throws OutOfMemory or MisuseError, and then has changed nothing.
  void* take(MemoryResource& resource, const Request& request);
  /// The same for a lock's View that needs no more than the resource's alignment. This is the warm path,
  /// which stacks the View on top of the lock's last one if it can.
  [[gnu::always_inline]] void* take_scratch(MemoryResource& resource, const Label& label, std::size_t bytes,
                                            ValueKind values = ValueKind::Other) {
    void* const memory = &resource == stack_resource_ ? try_stack(label.text, bytes) : nullptr;
    return memory != nullptr ? memory : start_stack(resource, label, bytes, values);
  }
  /// From now on, loans wait for `other` too, which this borrower then shares.
  void also_used_on(KeptStream& other);
  void release() noexcept;

 private:
  friend class BufferState;
  friend class SpacePool;
  friend struct Recycling;

  void check_stream(std::string_view label);
  void lease_pool();
  void* try_stack(std::string_view label, std::size_t bytes) noexcept;
  void* start_stack(MemoryResource& resource, const Label& label, std::size_t bytes, ValueKind values);
  void* take_from(SpacePool& space, const Request& request);
  bool must_order(const KeptStream& other, const MemoryResource& resource) const;

  std::uint64_t number_ = 0;  // higher for an inner lock
  Chunk* loans_ = nullptr;    // newest first
  Arena* arena_ = nullptr;    // of the newest, so that the warm path need not wait for that load
  MemoryPool* pool_ = nullptr;
  const MemoryResource* stack_resource_ = nullptr;  // of the newest chunk, if Views may be stacked on it
  std::shared_ptr<MemoryPool> lease_;
  std::vector<KeptStream*> others_;  // given to also_used_on
};

/// What the copies of a buffer share: a borrower with one loan at most, and what a realloc must remember.
class STIVA_API BufferState final : public Borrower, public Counted {
 public:
  /// As take().
  void* take_buffer(MemoryResource& resource, const Request& request);
  /// Lends the loan's memory again, at another size, if it is large enough and `stream` is its stream.
  /// Null if not.
  void* resize(const Stream& stream, std::size_t bytes);
  std::size_t capacity() const noexcept;
  /// The label and the allocator that the buffer was made with, in a request for no bytes.
  Request origin() const;
  /// Takes over the other instances of a buffer that is reallocated, and its pool if that is still alive.
  void inherit_from(const BufferState& earlier);
  /// For a buffer that holds no memory and no stream. It remembers `origin`, and the pool of `earlier`
  /// without keeping it alive.
  static BufferState& open_empty(const Request& origin, const BufferState* earlier = nullptr);

  bool outlives_close_all = false;  ///< close_all() leaves its loan in place

 private:
  friend struct Recycling;
  void remember(const Request& request);

  // While there is no loan.
  Request origin_{"", 0};
  std::string origin_label_;
  std::weak_ptr<MemoryPool> origin_pool_;
};

/// A KeptStream, Borrower or BufferState with one owner and no stream yet. A warm one costs no allocation.
template <class State>
STIVA_API State& open();
/// Releases its loans and ends its stream.
template <class State>
STIVA_API void recycle(State& state) noexcept;
/// Releases every loan and ends every stream. No other thread may be using one.
STIVA_API void close_all();

}  // namespace stiva::pool
