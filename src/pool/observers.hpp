// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>

#include "pool/checker.hpp"
#include "pool/loan_hook.hpp"
#include "pool/pool_options.hpp"
#include "pool/sanitizer.hpp"

namespace stiva::pool {

/// Tells whoever watches about blocks and loans: STIVA_CHECK, AddressSanitizer, a device's sanitizer and the
/// profiler. Thread-safe; called without the pool's mutex, by the thread that has the memory to itself.
class Observers {
 public:
  Observers(MemoryResource& resource, const PoolOptions& options);

  /// When false, the calls about loans do nothing and can be skipped.
  bool any() const { return any_; }
  /// The bytes to leave free on both sides of a loan.
  std::size_t guard(Allocator allocator) const {
    return checker_ || allocator == Allocator::Caching ? guard_ : 0;
  }

  void block_added(const Block& block);
  /// All streams are idle.
  void block_removed(const Block& block);

  void lent(const Chunk& loan, const Stream& stream);
  /// The owner has let go, but queued work may still use the memory.
  void released(const Chunk& loan);
  /// Nothing that is not ordered before `stream` uses the memory any more.
  void finished(const Chunk& loan, const Stream* stream);
  /// Waits for the checks that the calls above have queued on the stream.
  void finish_checks(const Stream* stream) {
    if (checker_) checker_->finish(stream);
  }

 private:
  void tell_profiler(const Chunk& loan, bool is_taken) const;

  MemoryResource& resource_;
  std::optional<Checker> checker_;
  LoanHook profiler_ = nullptr;
  Sanitizer* sanitizer_ = nullptr;
  bool has_asan_ = false;
  bool any_ = false;
  std::size_t guard_ = 0;
};

}  // namespace stiva::pool
