// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <vector>

#include <stiva/figures.hpp>

#include "pool/piece.hpp"

namespace stiva::pool {

/// The figures of one memory space. A new peak costs no snapshot: peaks are numbered, and the loans live at
/// the last one are those taken before it, whether still lent or noted here on release. Not thread-safe.
class Ledger {
 public:
  void lent(Piece& loan) noexcept {
    loan.peaks_before = peaks_;
    usage.in_use += loan.bytes;
    if (usage.in_use > usage.peak) restart_peak();
  }

  void released(const Piece& loan) noexcept {
    usage.in_use -= loan.bytes;
    if (was_live_at_peak(loan)) note_released(loan);
  }

  /// Makes the present the peak.
  void restart_peak() noexcept {
    usage.peak = usage.in_use;
    ++peaks_;
    released_count_ = 0;
  }

  /// Given every list of live loans.
  std::vector<LabelUsage> live_at_peak(const std::vector<const PieceList*>& lists) const;

  Usage usage;

 private:
  struct Released {
    StoredLabel label;
    std::size_t bytes = 0;
  };

  bool was_live_at_peak(const Piece& loan) const { return loan.peaks_before < peaks_ && loan.bytes > 0; }
  [[gnu::noinline]] void note_released(const Piece& loan);

  std::uint64_t peaks_ = 0;
  std::vector<Released> released_since_peak_;  // the first released_count_ entries
  std::size_t released_count_ = 0;
};

}  // namespace stiva::pool
