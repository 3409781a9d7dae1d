// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "pool/chunk.hpp"

namespace stiva::pool {

/// One shard's part of the figures. A new peak costs no snapshot: peaks are numbered, and the loans live at
/// the last one are those taken before it, whether still lent or noted here on release.
class Ledger {
 public:
  struct Released {
    StoredLabel label;
    std::size_t bytes = 0;
  };

  /// True if the shard is now over its quota; see ShardTable.
  [[nodiscard]] bool lent(Chunk& loan) noexcept {
    loan.peaks_before = peaks_;
    const std::size_t total = in_use() + loan.bytes;
    in_use_.store(total, std::memory_order_relaxed);
    return total > quota;
  }

  void released(const Chunk& loan) noexcept {
    in_use_.store(in_use() - loan.bytes, std::memory_order_relaxed);
    if (was_live_at_peak(loan)) note_released(loan);
  }

  /// Makes the present the peak.
  void restart_peak() noexcept {
    ++peaks_;
    released_count_ = 0;
  }

  /// The only member that may be read without the shard's mutex.
  std::size_t in_use() const { return in_use_.load(std::memory_order_relaxed); }
  bool was_live_at_peak(const Chunk& loan) const { return loan.peaks_before < peaks_ && loan.bytes > 0; }
  std::span<const Released> released_since_peak() const { return {released_.data(), released_count_}; }

  std::size_t quota = 0;
  std::size_t out_of_order_releases = 0;

 private:
  [[gnu::cold, gnu::noinline]] void note_released(const Chunk& loan) {
    if (released_count_ == released_.size()) released_.emplace_back();
    Released& entry = released_[released_count_++];
    entry.label.assign(loan.label.text());
    entry.bytes = loan.bytes;
  }

  std::atomic<std::size_t> in_use_ = 0;
  std::uint64_t peaks_ = 0;
  std::vector<Released> released_;  // the first released_count_ entries
  std::size_t released_count_ = 0;
};

}  // namespace stiva::pool
