// SPDX-License-Identifier: Apache-2.0
#include "pool/ledger.hpp"

#include <algorithm>
#include <map>

namespace stiva::pool {

void Ledger::note_released(const Piece& loan) {
  if (released_count_ == released_since_peak_.size()) released_since_peak_.emplace_back();
  Released& entry = released_since_peak_[released_count_++];
  entry.label.assign(loan.label.text());
  entry.bytes = loan.bytes;
}

std::vector<LabelUsage> Ledger::live_at_peak(const std::vector<const PieceList*>& lists) const {
  std::vector<LabelUsage> labels;
  std::map<std::string_view, std::size_t> positions;
  const auto add = [&](std::string_view label, std::size_t bytes) {
    const auto [entry, is_new] = positions.try_emplace(label, labels.size());
    if (is_new) labels.push_back({std::string(label)});
    ++labels[entry->second].count;
    labels[entry->second].bytes += bytes;
  };
  for (std::size_t i = 0; i < released_count_; ++i)
    add(released_since_peak_[i].label.text(), released_since_peak_[i].bytes);
  for (const PieceList* list : lists)
    for (const Piece* loan = list->oldest(); loan != nullptr; loan = loan->newer)
      if (was_live_at_peak(*loan)) add(loan->label.text(), loan->bytes);

  std::sort(labels.begin(), labels.end(), [](const LabelUsage& a, const LabelUsage& b) {
    return a.bytes != b.bytes ? a.bytes > b.bytes : a.label < b.label;
  });
  return labels;
}

}  // namespace stiva::pool
