// SPDX-License-Identifier: Apache-2.0
#include "pool/borrower_registry.hpp"

#include <deque>
#include <mutex>

#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

constexpr int most_spare_per_thread = 64;

struct Shared {
  std::mutex mutex;
  std::deque<Borrower> borrowers;
  Borrower* spare = nullptr;
  std::uint32_t last_number = 0;
  std::vector<std::uint32_t> free_numbers;
};

Shared& shared() {
  static detail::Immortal<Shared> state;
  return *state;
}

}  // namespace

struct BorrowerRegistry::ThreadExit {
  // The thread keeps its number for any later destructor. Two threads may share a shard.
  ~ThreadExit() {
    mine_.most_spare = 0;
    while (mine_.spare != nullptr) put_shared(get());
    const std::lock_guard lock(shared().mutex);
    shared().free_numbers.push_back(mine_.number);
  }
};

std::uint32_t BorrowerRegistry::register_thread() {
  static thread_local const ThreadExit at_exit;
  mine_.most_spare = most_spare_per_thread;
  const std::lock_guard lock(shared().mutex);
  std::vector<std::uint32_t>& free_numbers = shared().free_numbers;
  if (free_numbers.empty()) return mine_.number = ++shared().last_number;
  mine_.number = free_numbers.back();
  free_numbers.pop_back();
  return mine_.number;
}

Borrower& BorrowerRegistry::get_shared() {
  thread_number();
  const std::lock_guard lock(shared().mutex);
  Borrower*& spare = shared().spare;
  return spare != nullptr ? *std::exchange(spare, spare->next_spare_) : shared().borrowers.emplace_back();
}

void BorrowerRegistry::put_shared(Borrower& borrower) noexcept {
  const std::lock_guard lock(shared().mutex);
  borrower.next_spare_ = std::exchange(shared().spare, &borrower);
}

std::vector<Borrower*> BorrowerRegistry::all() {
  const std::lock_guard lock(shared().mutex);
  std::vector<Borrower*> borrowers;
  for (Borrower& borrower : shared().borrowers) borrowers.push_back(&borrower);
  return borrowers;
}

}  // namespace stiva::pool
