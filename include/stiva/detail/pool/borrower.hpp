// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <stiva/detail/pool/interfaces.hpp>
#include <stiva/detail/support/settings.hpp>
#include <stiva/label.hpp>

namespace stiva::pool {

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

/// The state behind a lock or buffer: its stream and its loans. The pool owns it, so that close_all() can end
/// every stream and loan while their handles live on. Borrowers are recycled, and a warm one costs no
/// allocation. One thread at a time may change one, apart from share() and drop().
class STIVA_API Borrower {
 public:
  /// With one owner and no stream yet.
  static Borrower& open();
  /// Releases every borrower's loans and destroys its stream. No other thread may be using one.
  static void close_all();

  template <class Adaptor, class Argument>
  void set_stream(const Argument& argument) {
    static_assert(sizeof(Adaptor) <= sizeof(stream_storage_) &&
                  alignof(Adaptor) <= alignof(std::max_align_t));
    stream_ = new (static_cast<void*>(stream_storage_)) Adaptor(argument);
  }
  bool is_closed() const noexcept { return stream_ == nullptr; }
  /// Throws MisuseError after close_all().
  const Stream& stream() const {
    if (stream_ == nullptr) throw_closed();
    return *stream_;
  }

  /// Chooses the pool, and keeps it alive. A pool that lasts for ever is passed without an owner.
  void set_pool(const std::shared_ptr<MemoryPool>& pool) {
    pool_ = pool.get();
    if (pool.use_count() != 0) lease_pool();
  }

  void share() noexcept { owners_.fetch_add(1, std::memory_order_relaxed); }
  /// The last owner's call releases the loans and recycles the borrower.
  void drop() noexcept;
  int owners() const noexcept { return owners_.load(std::memory_order_acquire); }

  /// Null for zero bytes. Throws OutOfMemory or MisuseError, and then has changed nothing.
  void* take(MemoryPool& pool, MemoryResource& resource, const Request& request);
  void* take(MemoryResource& resource, const Request& request) { return take(*pool_, resource, request); }
  /// From now on, loans wait for the stream of `other` too: a fresh borrower, which this one then shares.
  void also_used_on(Borrower& other);
  void release() noexcept;

  // A buffer's borrower holds one loan at most.

  /// Lends the loan's memory again, at another size, if it is large enough and `stream` is its stream.
  /// Null if not.
  void* resize(const Stream& stream, std::size_t bytes);
  std::size_t capacity() const noexcept;
  /// The label and the allocator that the buffer was made with, in a request for no bytes.
  Request origin() const;
  /// Takes over the other instances of a buffer that is reallocated, and its pool if that is still alive.
  void succeed(const Borrower& earlier);
  /// For a buffer that holds no memory: a borrower with no stream, which remembers `origin`, and the pool of
  /// `earlier` without keeping it alive.
  static Borrower& open_empty(const Request& origin, const Borrower* earlier = nullptr);

 private:
  friend class SpacePool;
  friend class BorrowerRegistry;

  [[noreturn]] static void throw_closed();
  void lease_pool();
  void identify_stream(std::string_view label);
  void* find_space_and_take(MemoryPool& pool, MemoryResource& resource, const Request& request);
  void remember(const Request& request);
  bool must_order(const Borrower& other, const MemoryResource& resource) const;
  void order_others(const MemoryResource& resource) const;
  void drop_rarely_used() noexcept;
  void end_stream() noexcept;

  alignas(64) std::byte stream_storage_[64];  // no two borrowers share a cache line
  Stream* stream_ = nullptr;
  StreamId stream_id_ = synchronous;
  int device_ = 0;
  std::atomic<int> owners_ = 0;
  bool is_identified_ = false;
  std::uint64_t number_ = 0;  // higher for an inner lock
  Chunk* loans_ = nullptr;    // newest first
  MemoryPool* pool_ = nullptr;
  const MemoryPool* pool_of_newest_ = nullptr;
  Borrower* next_spare_ = nullptr;
  std::shared_ptr<MemoryPool> lease_;
  std::vector<Borrower*> others_;  // also_used_on

  // Of a buffer without a loan.
  std::optional<Request> origin_;
  std::string origin_label_;
  std::weak_ptr<MemoryPool> origin_pool_;
};

}  // namespace stiva::pool
