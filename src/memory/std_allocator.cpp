// SPDX-License-Identifier: Apache-2.0
#include <stiva/std_allocator.hpp>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <unordered_map>

#include <stiva/detail/memory/ownership.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

struct KeptLoan {
  BufferRef buffer;
  bool fences;
};

struct KeptLoans {
  std::mutex mutex;
  std::unordered_map<const void*, KeptLoan> by_address;
};

KeptLoans& kept_loans() {
  static Immortal<KeptLoans> loans;
  return *loans;
}

}  // namespace

void* std_allocate(BufferRef opened, const Pool& from, pool::MemoryResource& resource,
                   const pool::Request& request) {
  const bool fences = opened.get() == nullptr;
  BufferLoan loan{std::move(opened), nullptr};
  if (fences) {
    loan = take_for_any_instance(default_instance(), impl_of(from), resource, request);
  } else {
    loan.state->set_pool(impl_of(from));
    loan.memory = loan.state->take_buffer(resource, request);
  }
  // A container that ends after finalize still walks its nodes and destroys its elements, unless they are
  // numbers.
  loan.state->outlives_close_all = !resource.is_stream_ordered() && request.values == pool::ValueKind::Other;
  const std::lock_guard lock(kept_loans().mutex);
  kept_loans().by_address.emplace(loan.memory, KeptLoan{std::move(loan.state), fences});
  return loan.memory;
}

void std_deallocate(const void* address) noexcept {
  std::unique_lock lock(kept_loans().mutex);
  const auto entry = kept_loans().by_address.find(address);
  if (entry == kept_loans().by_address.end()) {
    std::fprintf(stderr, "stiva::StdAllocator: %p was given back twice, or never allocated\n", address);
    std::abort();
  }
  if (entry->second.buffer->is_closed()) return;  // after finalize, nothing can go back to Kokkos
  // The loan ends after the mutex is let go, because that may wait.
  const auto ended = kept_loans().by_address.extract(entry);
  lock.unlock();
  if (ended.mapped().fences) Kokkos::fence("stiva::StdAllocator");
}

}  // namespace stiva::detail
