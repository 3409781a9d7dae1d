// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <vector>

#include <stiva/detail/pool/borrower.hpp>

namespace stiva::pool {

/// Owns every Borrower, and keeps a few spare ones for each thread.
class STIVA_API BorrowerRegistry {
 public:
  static Borrower& get() {
    if (mine_.spare == nullptr) return get_shared();
    --mine_.spare_count;
    return *std::exchange(mine_.spare, mine_.spare->next_spare_);
  }

  static void put(Borrower& borrower) noexcept {
    if (mine_.spare_count >= mine_.most_spare) return put_shared(borrower);
    ++mine_.spare_count;
    borrower.next_spare_ = std::exchange(mine_.spare, &borrower);
  }

  /// Names the calling thread's shards. A new thread gets the number, and so the shards, of a finished one.
  static std::uint32_t thread_number() { return mine_.number != 0 ? mine_.number : register_thread(); }
  /// Counts up from 1 on each thread.
  static std::uint64_t next_borrower_number() { return ++mine_.borrowers_opened; }

  static std::vector<Borrower*> all();

 private:
  // Trivial, so that it costs no guard and still works in the destructors of static objects.
  struct ThreadState {
    Borrower* spare;
    int spare_count;
    int most_spare;
    std::uint32_t number;
    std::uint64_t borrowers_opened;
  };
  struct ThreadExit;

  [[gnu::noinline]] static std::uint32_t register_thread();
  [[gnu::noinline]] static Borrower& get_shared();
  [[gnu::noinline]] static void put_shared(Borrower& borrower) noexcept;

  static inline thread_local ThreadState mine_;
};

}  // namespace stiva::pool
