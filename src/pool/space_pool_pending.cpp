// SPDX-License-Identifier: Apache-2.0
// A stream's order protects released memory from that stream's later work only. Where the host could touch
// it, or another stream has used it, the chunk is pending: it stays in its block until that work is done.
#include "pool/space_pool.hpp"

namespace stiva::pool {
namespace {

/// Beyond this many released chunks, waiting is cheaper than keeping track.
constexpr std::size_t most_pending = 256;

bool is_done(const PendingWork& work) {
  for (const auto& mark : work.marks)
    if (!mark->ready()) return false;
  return !work.is_unmarked;
}

}  // namespace

PendingWork SpacePool::pending_work_of(const Borrower& borrower) const {
  PendingWork work;
  const Stream& stream = *borrower.stream_;
  if (resource_.is_host_accessible() && key_of(borrower.stream_id_) != synchronous && !stream.is_idle()) {
    if (auto mark = stream.mark())
      work.marks.push_back(std::move(mark));
    else
      work.is_unmarked = true;
  }
  for (const Borrower* other : borrower.others_) {
    if (other->stream_ == nullptr || other->stream_id_ == borrower.stream_id_ || other->stream_->is_idle())
      continue;
    // Idle memory keeps no stream, so without a mark this is the last chance to wait.
    if (auto mark = other->stream_->mark())
      work.marks.push_back(std::move(mark));
    else
      other->stream_->wait();
  }
  return work;
}

// The chunks are off their pending lists, linked by `next`, and their pending work is done.
void SpacePool::free_finished(Locked& locked, Chunk* chunks, const Stream* stream) {
  if (chunks != nullptr && observers_.any()) {
    const Unlocked unlocked(locked);
    for (const Chunk* chunk = chunks; chunk != nullptr; chunk = chunk->next)
      observers_.finished(*chunk, stream);
    observers_.finish_checks(stream);
  }
  while (chunks != nullptr) {
    Chunk& chunk = *std::exchange(chunks, chunks->next);
    chunk.pending.marks.clear();
    chunk.pending.is_unmarked = false;
    chunk.block->heap->free(chunk);
  }
}

// `stream` is the arena's, or null for memory that the host can touch.
void SpacePool::free_ready(Locked& locked, Arena& arena, const Stream* stream) {
  Chunk* ready = nullptr;
  while (!arena.pending.empty() && is_done(arena.pending.oldest()->pending))
    arena.pending.move_oldest_to(ready);
  free_finished(locked, ready, stream);
}

void SpacePool::wait_for_oldest(Locked& locked, Arena& arena, const Stream& stream) {
  // Waiting for the whole stream finishes every chunk.
  const bool waits_for_stream = arena.pending.oldest()->pending.is_unmarked;
  Chunk* chunks = nullptr;
  do {
    arena.pending.move_oldest_to(chunks);
  } while (waits_for_stream && !arena.pending.empty());
  {
    const Unlocked unlocked(locked);
    if (waits_for_stream) stream.wait();
    for (const Chunk* chunk = chunks; chunk != nullptr; chunk = chunk->next) {
      for (const auto& mark : chunk->pending.marks) {
        if (resource_.is_host_accessible())
          mark->wait();
        else
          stream.wait_for(*mark);
      }
    }
  }
  free_finished(locked, chunks, &stream);
}

// Even if a free chunk would do.
bool SpacePool::should_wait_first(const Arena& arena, const Demand& demand) const {
  if (arena.pending.size() >= most_pending) return true;
  return !arena.pending.empty() && !may_alternate(demand) && !arena.has_room_beside_pending(demand.span);
}

// Instead of growing.
bool SpacePool::should_wait(Arena& arena, const Demand& demand) const {
  if (arena.pending.empty()) return false;
  return !may_alternate(demand) || arena.pending.oldest()->pending.is_unmarked ||
         !arena.may_grow_past_pending(demand.span);
}

}  // namespace stiva::pool
