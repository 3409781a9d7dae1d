// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include <stiva/errors.hpp>

// How a CPU's threads add to an output that is too large to copy. Each sorts its values by the stripe of the
// output that they go to, and adds a batch under that stripe's lock. That is several times faster than an
// atomic for each value, as the batch's cache misses overlap.

namespace stiva::detail::scattering {

template <class T>
struct Deposit {
  std::int64_t offset = -1;  ///< negative for none
  T value = T();
};

class STIVA_API Stripes {
 public:
  static constexpr int count = 128;

  explicit Stripes(std::int64_t span);

  int stripe_of(std::int64_t offset) const { return static_cast<int>(offset >> shift_); }
  void lock(int stripe);
  void unlock(int stripe) { locks_[stripe].is_taken.store(false, std::memory_order_release); }

 private:
  struct alignas(64) Lock {
    std::atomic<bool> is_taken = false;
  };
  int shift_;
  Lock locks_[count];
};

/// One thread's batches.
template <class T, class Combine>
class Outbox {
 public:
  /// Not a power of two, or the batches would share a few sets of the cache.
  static constexpr int batch_length = 100;
  static constexpr std::size_t deposit_count = std::size_t{Stripes::count} * batch_length;

  Outbox(T* output, Stripes& stripes, Deposit<T>* deposits)
      : output_(output), stripes_(stripes), deposits_(deposits) {}

  void push(const Deposit<T>& deposit) {
    const int stripe = stripes_.stripe_of(deposit.offset);
    deposits_[stripe * batch_length + lengths_[stripe]] = deposit;
    if (++lengths_[stripe] == batch_length) deliver(stripe);
  }

  void deliver_all() {
    for (int stripe = 0; stripe < Stripes::count; ++stripe) {
      if (lengths_[stripe] > 0) deliver(stripe);
    }
  }

 private:
  [[gnu::noinline]] void deliver(int stripe) {
    const Deposit<T>* const batch = deposits_ + stripe * batch_length;
    const int length = lengths_[stripe];
    stripes_.lock(stripe);
    for (int i = 0; i < length; ++i) Combine::plainly(output_[batch[i].offset], batch[i].value);
    stripes_.unlock(stripe);
    lengths_[stripe] = 0;
  }

  T* output_;
  Stripes& stripes_;
  Deposit<T>* deposits_;
  int lengths_[Stripes::count] = {};
};

}  // namespace stiva::detail::scattering
