// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <stiva/detail/pool/interfaces.hpp>
#include <stiva/detail/support/settings.hpp>
#include <stiva/label.hpp>

namespace stiva::pool {

class Lender;
class SpacePool;
struct Piece;

struct Request {
  Label label;
  std::size_t bytes;
  std::size_t alignment = 1;  ///< of the value type
  bool is_floating = false;   ///< chooses the poison
  bool is_buffer = false;
  Allocator allocator = Allocator::Default;
};

/// The pool's record of a lock or buffer: its stream and its loans. The pool owns the record, so that
/// close_all() can end every stream and loan while their handles live on. Records are recycled, and a warm
/// one costs no allocation. One thread at a time may use it, apart from share() and drop().
class STIVA_API Borrower {
 public:
  /// A record with one owner and no stream yet.
  static Borrower& open();
  /// Releases every record's loans and destroys its stream. No other thread may be using one.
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

  /// Keeps a lender alive for as long as this record may hold its loans.
  void keep(const std::shared_ptr<Lender>& lender) { kept_ = lender; }
  const std::shared_ptr<Lender>& kept() const { return kept_; }

  void share() noexcept { owners_.fetch_add(1, std::memory_order_relaxed); }
  /// The last owner's call releases the loans and recycles the record.
  void drop() noexcept;
  int owners() const noexcept { return owners_.load(std::memory_order_acquire); }

  /// Null for zero bytes. Throws OutOfMemory or MisuseError, and then has changed nothing.
  void* take(Lender& lender, MemoryResource& resource, const Request& request);
  /// From now on, loans wait for the stream of `other` too: a fresh record, which this one then shares.
  void also_used_on(Borrower& other);
  void release() noexcept;

  // A buffer's record holds one loan at most.

  /// Lends the loan's memory again, at another size, if it is large enough and `stream` is its stream.
  /// Null if not.
  void* resize(const Stream& stream, std::size_t bytes);
  std::size_t capacity() const noexcept;
  /// What the buffer was made with.
  Request last_request() const;

 private:
  friend class SpacePool;
  friend class BorrowerRegistry;

  [[noreturn]] static void throw_closed();
  void identify_stream(std::string_view label);
  void* find_space_and_take(Lender& lender, MemoryResource& resource, const Request& request);
  void* take_nothing(const Request& request);
  void order_others() const;
  void drop_others() noexcept;
  void end_stream() noexcept;

  alignas(std::max_align_t) std::byte stream_storage_[64];
  Stream* stream_ = nullptr;
  StreamId stream_id_ = synchronous;
  int device_ = 0;
  bool is_identified_ = false;
  std::atomic<int> owners_ = 0;
  Piece* loans_ = nullptr;  // newest first
  const Lender* last_lender_ = nullptr;
  Borrower* others_ = nullptr;  // also_used_on
  Borrower* next_ = nullptr;    // among others, or among spare records
  std::shared_ptr<Lender> kept_;
  Request buffer_request_{"", 0};
  std::string empty_buffer_label_;
};

}  // namespace stiva::pool
