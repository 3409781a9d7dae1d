// SPDX-License-Identifier: Apache-2.0
#include "pool/arena_table.hpp"

#include <algorithm>

namespace stiva::pool {

Arena* ArenaTable::find_and_touch(const Arena::Key& key) {
  for (const auto& arena : arenas_) {
    if (arena->key != key) continue;
    arena->last_use = ++clock_;
    return recent_ = arena.get();
  }
  return nullptr;
}

Arena& ArenaTable::add(const Arena::Key& key, PieceStore& store) {
  if (std::erase(given_up_, key) > 0) idle_bound_ = std::min(idle_bound_ + 1, largest_idle_bound);
  arenas_.push_back(std::make_unique<Arena>(key, store));
  return *find_and_touch(key);
}

Arena* ArenaTable::choose_surplus(Arena::Kind kind) {
  Arena* oldest = nullptr;
  std::size_t idle = 0;
  for (const auto& arena : arenas_) {
    if (arena->key.kind != kind || !arena->is_idle()) continue;
    ++idle;
    if (oldest == nullptr || arena->last_use < oldest->last_use) oldest = arena.get();
  }
  // The arena that is being added counts too.
  if (idle < idle_bound_) return nullptr;
  given_up_.push_back(oldest->key);
  if (given_up_.size() > largest_idle_bound) given_up_.pop_front();
  return oldest;
}

void ArenaTable::remove_unused() {
  recent_ = nullptr;
  std::erase_if(arenas_, [](const auto& arena) { return arena->is_idle() && arena->capacity() == 0; });
}

}  // namespace stiva::pool
