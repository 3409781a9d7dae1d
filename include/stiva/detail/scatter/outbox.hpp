// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <stiva/detail/layout/value_types.hpp>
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

/// What a CPU adds values up in. In a float, a thread's count of ones would stop at 2^24.
template <class T>
using Wide = std::conditional_t<
    std::is_same_v<T, float>, double,
    std::conditional_t<std::is_same_v<T, Kokkos::complex<float>>, Kokkos::complex<double>, T>>;
template <class T>
inline constexpr bool is_widened = !std::is_same_v<T, Wide<T>>;

inline constexpr int stripe_count = 128;
STIVA_API void lock_stripe(int stripe);
STIVA_API void unlock_stripe(int stripe);

/// One thread's batches.
template <class T, class Combine>
class Outbox {
 public:
  /// Not a power of two, or the batches would share a few sets of the cache.
  static constexpr int batch_length = 100;
  static constexpr std::size_t deposit_count = std::size_t{stripe_count} * batch_length;

  /// Batches go to `copy`, which all threads share, or else to the output.
  Outbox(T* output, Wide<T>* copy, std::int64_t span, Deposit<T>* deposits)
      : output_(output),
        copy_(copy),
        shift_(static_cast<int>(
            std::bit_width<std::uint64_t>(std::max<std::int64_t>(span - 1, 0) / stripe_count))),
        deposits_(deposits) {}

  void push(const Deposit<T>& deposit) {
    const int stripe = static_cast<int>(deposit.offset >> shift_);
    deposits_[stripe * batch_length + lengths_[stripe]] = deposit;
    if (++lengths_[stripe] == batch_length) deliver(stripe);
  }

  void deliver_all() {
    for (int stripe = 0; stripe < stripe_count; ++stripe) {
      if (lengths_[stripe] > 0) deliver(stripe);
    }
  }

 private:
  [[gnu::noinline]] void deliver(int stripe) {
    lock_stripe(stripe);
    if (is_widened<T> && copy_ != nullptr)
      add_batch(copy_, deposits_ + stripe * batch_length, lengths_[stripe]);
    else
      add_batch(output_, deposits_ + stripe * batch_length, lengths_[stripe]);
    unlock_stripe(stripe);
    lengths_[stripe] = 0;
  }

  template <class Cell>
  static void add_batch(Cell* cells, const Deposit<T>* batch, int length) {
    for (int i = 0; i < length; ++i) {
      Wide<T> value = batch[i].value;
      while (is_widened<Cell> && i + 1 < length && batch[i + 1].offset == batch[i].offset)
        Combine::apply(value, Wide<T>(batch[++i].value));
      Combine::apply(cells[batch[i].offset], static_cast<Cell>(value));
    }
  }

  T* output_;
  Wide<T>* copy_;
  int shift_;
  Deposit<T>* deposits_;
  int lengths_[stripe_count] = {};
};

}  // namespace stiva::detail::scattering
