// SPDX-License-Identifier: Apache-2.0
// Owns every KeptStream, Borrower and BufferState, and keeps a few spare ones for each thread.
#include <deque>
#include <mutex>
#include <tuple>

#include <stiva/detail/pool/borrower.hpp>

#include "pool/per_thread.hpp"
#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

template <class State>
struct Shelf {
  std::deque<State> all;
  std::vector<State*> spare;
};

struct Registry {
  std::mutex mutex;
  std::tuple<Shelf<KeptStream>, Shelf<Borrower>, Shelf<BufferState>> shelves;
  std::uint32_t threads = 0;
  std::vector<std::uint32_t> free_numbers;
};

Registry& registry() {
  static detail::Immortal<Registry> all;
  return *all;
}

template <class State>
struct Spares {
  std::size_t count;
  std::array<State*, 32> states;
};

// Trivial, so that they cost no guard and still work in the destructors of static objects.
template <class State>
thread_local Spares<State> spares;
thread_local std::size_t most_spares;  // 0 before a thread has a number, and after its end
thread_local std::uint32_t my_number;
thread_local std::uint64_t locks_opened;

template <class State>
[[gnu::noinline]] State& take_from_shelf() {
  thread_number();
  const std::lock_guard lock(registry().mutex);
  auto& [all, spare] = std::get<Shelf<State>>(registry().shelves);
  if (spare.empty()) return all.emplace_back();
  State& state = *spare.back();
  spare.pop_back();
  return state;
}

template <class State>
[[gnu::noinline]] void shelve(State& state) noexcept {
  const std::lock_guard lock(registry().mutex);
  std::get<Shelf<State>>(registry().shelves).spare.push_back(&state);
}

template <class State>
void shelve_spares() {
  while (spares<State>.count > 0) shelve(*spares<State>.states[--spares<State>.count]);
}

struct ThreadEnd {
  // The thread keeps its number for any later destructor. Two threads may share a shard.
  ~ThreadEnd() {
    most_spares = 0;
    shelve_spares<KeptStream>();
    shelve_spares<Borrower>();
    shelve_spares<BufferState>();
    const std::lock_guard lock(registry().mutex);
    registry().free_numbers.push_back(my_number);
  }
};

[[gnu::noinline]] std::uint32_t number_this_thread() {
  static thread_local const ThreadEnd at_end;
  most_spares = spares<Borrower>.states.size();
  const std::lock_guard lock(registry().mutex);
  std::vector<std::uint32_t>& free_numbers = registry().free_numbers;
  if (free_numbers.empty()) return my_number = ++registry().threads;
  my_number = free_numbers.back();
  free_numbers.pop_back();
  return my_number;
}

}  // namespace

std::uint32_t thread_number() { return my_number != 0 ? my_number : number_this_thread(); }

struct Recycling {
  static void begin(Borrower& lock) { lock.number_ = ++locks_opened; }
  static void end(KeptStream& kept) noexcept { kept.close_stream(); }
  static void end(Borrower& borrower) noexcept {
    borrower.release();
    borrower.close_stream();
    if (!borrower.others_.empty() || borrower.lease_) end_rarely_used(borrower);
  }
  static void end(BufferState& buffer) noexcept {
    end(static_cast<Borrower&>(buffer));
    buffer.origin_pool_.reset();
    buffer.outlives_close_all = false;
  }
  /// For close_all(). The handles live on, and may still be asked for the label that the loan held.
  static void release_early(BufferState& buffer) {
    buffer.remember(buffer.origin());
    buffer.release();
  }

  [[gnu::noinline]] static void end_rarely_used(Borrower& borrower) noexcept {
    for (KeptStream* other : borrower.others_)
      if (other->unshare()) recycle(*other);
    borrower.others_.clear();
    borrower.lease_.reset();
  }
};

template <class State>
State& open() {
  State& state =
      spares<State>.count > 0 ? *spares<State>.states[--spares<State>.count] : take_from_shelf<State>();
  if constexpr (std::is_same_v<State, Borrower>) Recycling::begin(state);
  return state;
}

template <class State>
[[gnu::flatten]] void recycle(State& state) noexcept {
  Recycling::end(state);
  if (spares<State>.count >= most_spares) return shelve(state);
  spares<State>.states[spares<State>.count++] = &state;
}

template KeptStream& open();
template Borrower& open();
template BufferState& open();
template void recycle(KeptStream&) noexcept;
template void recycle(Borrower&) noexcept;
template void recycle(BufferState&) noexcept;

void close_all() {
  auto& [streams, locks, buffers] = registry().shelves;
  // Loans wait for other streams, so all loans end first.
  for (Borrower& lock : locks.all) lock.release();
  for (BufferState& buffer : buffers.all)
    if (!buffer.outlives_close_all) Recycling::release_early(buffer);
  for (StreamHolder& kept : streams.all) kept.close_stream();
  for (StreamHolder& lock : locks.all) lock.close_stream();
  for (StreamHolder& buffer : buffers.all) buffer.close_stream();
}

}  // namespace stiva::pool
