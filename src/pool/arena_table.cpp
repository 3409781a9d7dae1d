// SPDX-License-Identifier: Apache-2.0
#include "pool/arena_table.hpp"

#include <algorithm>

namespace stiva::pool {

Arena* ArenaTable::find_and_touch(StreamId stream) {
  for (const auto& arena : arenas_) {
    if (arena->stream != stream) continue;
    arena->last_use = ++clock_;
    return recent_ = arena.get();
  }
  return nullptr;
}

Arena& ArenaTable::add(std::unique_ptr<Arena> arena) {
  if (std::erase(evicted_, arena->stream) > 0) idle_bound_ = std::min(idle_bound_ + 1, largest_idle_bound);
  return *find_and_touch(arenas_.emplace_back(std::move(arena))->stream);
}

Arena* ArenaTable::choose_victim() {
  Arena* oldest = nullptr;
  std::size_t idle = 0;
  for (const auto& arena : arenas_) {
    if (!arena->is_idle()) continue;
    ++idle;
    if (oldest == nullptr || arena->last_use < oldest->last_use) oldest = arena.get();
  }
  // The arena that is being added counts too.
  if (idle < idle_bound_) return nullptr;
  evicted_.push_back(oldest->stream);
  if (evicted_.size() > largest_idle_bound) evicted_.pop_front();
  return oldest;
}

void ArenaTable::remove_unused() {
  recent_ = nullptr;
  std::erase_if(arenas_, [](const auto& arena) { return arena->is_idle() && arena->capacity() == 0; });
}

}  // namespace stiva::pool
