// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/memory/copy_ledger.hpp>

#include <array>
#include <atomic>

namespace stiva::detail {
namespace {

struct Counter {
  std::atomic<std::size_t> calls, bytes;
};

std::array<Counter, 4> counters;

Counter& counter_of(CopyDirection direction) { return counters[static_cast<std::size_t>(direction)]; }

CopyCount count_of(CopyDirection direction) {
  return {counter_of(direction).calls, counter_of(direction).bytes};
}

}  // namespace

void count_copies(CopyDirection direction, const CopyCount& count) noexcept {
  counter_of(direction).calls.fetch_add(count.calls, std::memory_order_relaxed);
  counter_of(direction).bytes.fetch_add(count.bytes, std::memory_order_relaxed);
}

CopyCounts counted_copies() noexcept {
  return {count_of(CopyDirection::ToDevice), count_of(CopyDirection::ToHost),
          count_of(CopyDirection::OnDevice), count_of(CopyDirection::OnHost)};
}

void forget_copies() noexcept {
  for (Counter& counter : counters) {
    counter.calls = 0;
    counter.bytes = 0;
  }
}

}  // namespace stiva::detail
