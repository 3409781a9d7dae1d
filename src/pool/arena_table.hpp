// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "pool/arena.hpp"

namespace stiva::pool {

/// One thread's arenas in a memory space, and the choice of which to evict. Nothing says when a stream is
/// gone, so the idle arenas are bounded in number. An evicted arena that is wanted again raises the bound, so
/// that a program with many streams still gets warm. Not thread-safe.
class ArenaTable {
 public:
  static constexpr std::size_t first_idle_bound = 16;
  static constexpr std::size_t largest_idle_bound = 256;

  Arena* find(StreamId stream) {
    if (recent_ != nullptr && recent_->stream == stream) return recent_;
    return find_and_touch(stream);
  }
  Arena& add(std::unique_ptr<Arena> arena);

  /// The idle arena that was used longest ago, if there are too many. The caller empties it.
  Arena* choose_victim();
  /// Forgets the arenas that hold nothing.
  void remove_unused();

  auto begin() const { return arenas_.begin(); }
  auto end() const { return arenas_.end(); }

 private:
  [[gnu::noinline]] Arena* find_and_touch(StreamId stream);

  Arena* recent_ = nullptr;
  std::vector<std::unique_ptr<Arena>> arenas_;
  std::uint64_t clock_ = 0;
  std::size_t idle_bound_ = first_idle_bound;
  std::deque<StreamId> evicted_;
};

}  // namespace stiva::pool
