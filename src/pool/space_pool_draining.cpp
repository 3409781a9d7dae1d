// SPDX-License-Identifier: Apache-2.0
// A stream's order protects released memory from that stream's later work only. Where the host could touch
// it, or another stream has used it, the piece drains: it stays in its block until the pending work is done.
#include "pool/space_pool.hpp"

namespace stiva::pool {
namespace {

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
  for (const Borrower* other = borrower.others_; other != nullptr; other = other->next_) {
    if (other->stream_ == nullptr || other->stream_->is_idle()) continue;
    // Idle memory keeps no stream, so without a mark this is the last chance to wait.
    if (auto mark = other->stream_->mark())
      work.marks.push_back(std::move(mark));
    else
      other->stream_->wait();
  }
  return work;
}

// The pieces are off their draining lists, linked by `next`, and their pending work is done.
void SpacePool::free_drained(Lock& lock, Piece* pieces, const Stream* stream) {
  if (pieces != nullptr && observers_.any()) {
    const Unlocked unlocked(lock);
    for (const Piece* piece = pieces; piece != nullptr; piece = piece->next)
      observers_.drained(*piece, stream);
    observers_.finish_checks(stream);
  }
  while (pieces != nullptr) {
    Piece& piece = *std::exchange(pieces, pieces->next);
    piece.pending.marks.clear();
    piece.pending.is_unmarked = false;
    piece.arena->free(piece);
  }
}

// `stream` is the arena's, or null for memory that the host can touch.
void SpacePool::drain_ready(Lock& lock, Arena& arena, const Stream* stream) {
  Piece* ready = nullptr;
  while (!arena.draining().empty() && is_done(arena.draining().oldest()->pending))
    arena.stop_draining_oldest(ready);
  free_drained(lock, ready, stream);
}

void SpacePool::drain_oldest(Lock& lock, Arena& arena, const Stream& stream) {
  // Waiting for the whole stream finishes every piece.
  const bool waits_for_stream = arena.draining().oldest()->pending.is_unmarked;
  Piece* pieces = nullptr;
  do {
    arena.stop_draining_oldest(pieces);
  } while (waits_for_stream && !arena.draining().empty());
  {
    const Unlocked unlocked(lock);
    if (waits_for_stream) stream.wait();
    for (const Piece* piece = pieces; piece != nullptr; piece = piece->next) {
      for (const auto& mark : piece->pending.marks) {
        if (resource_.is_host_accessible())
          mark->wait();
        else
          stream.wait_for(*mark);
      }
    }
  }
  free_drained(lock, pieces, &stream);
}

bool SpacePool::should_wait(Arena& arena, std::size_t needed) const {
  if (arena.draining().empty()) return false;
  if (arena.is_stack() || !resource_.is_host_accessible() || arena.draining().oldest()->pending.is_unmarked)
    return true;
  // Buffers may grow to twice their need instead, so that the host fills one while the stream reads another.
  return arena.capacity() + needed > 2 * round_up(arena.lent_bytes() + needed, options_.smallest_block);
}

}  // namespace stiva::pool
