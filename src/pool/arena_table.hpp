// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "pool/arena.hpp"

namespace stiva::pool {

/// The arenas of one memory space, and the choice of which to give up. Nothing says when a stream is gone, so
/// the idle arenas are bounded in number. An arena that was given up and is wanted again raises the bound, so
/// that a program with many streams or threads still gets warm. Not thread-safe.
class ArenaTable {
 public:
  static constexpr std::size_t first_idle_bound = 16;
  static constexpr std::size_t largest_idle_bound = 256;

  Arena* find(const Arena::Key& key) {
    if (recent_ != nullptr && recent_->key == key) return recent_;
    return find_and_touch(key);
  }
  Arena& add(const Arena::Key& key, PieceStore& store);

  /// The idle arena of that kind that was used longest ago, if there are too many. The caller empties it.
  Arena* choose_surplus(Arena::Kind kind);
  /// Forgets the arenas that hold nothing.
  void remove_unused();

  auto begin() const { return arenas_.begin(); }
  auto end() const { return arenas_.end(); }

 private:
  [[gnu::noinline]] Arena* find_and_touch(const Arena::Key& key);

  std::vector<std::unique_ptr<Arena>> arenas_;
  Arena* recent_ = nullptr;
  std::uint64_t clock_ = 0;
  std::size_t idle_bound_ = first_idle_bound;
  std::deque<Arena::Key> given_up_;
};

}  // namespace stiva::pool
