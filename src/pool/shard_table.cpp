// SPDX-License-Identifier: Apache-2.0
#include "pool/shard_table.hpp"

#include <algorithm>
#include <chrono>
#include <map>

namespace stiva::pool {
namespace {

constexpr unsigned recounts_per_wait = 16;
constexpr std::chrono::microseconds longest_wait(20);

template <class Visit>
void for_each_loan(const Shard& shard, const Visit& visit) {
  const auto visit_all = [&](const ChunkList& list) {
    for (const Chunk* loan = list.oldest(); loan != nullptr; loan = loan->newer) visit(*loan);
  };
  visit_all(shard.unpooled);
  for (const auto& arena : shard.arenas) {
    visit_all(arena->scratch());
    visit_all(arena->buffers());
  }
}

}  // namespace

/// Locks every shard, under the table's mutex, and brings the peak up to date.
class ShardTable::Frozen {
 public:
  explicit Frozen(ShardTable& table) : table_(table) {
    for (Shard* shard : table_.all_) {
      shard->mutex.lock();
      in_use += shard->ledger.in_use();
    }
    is_new_peak = in_use > table_.peak_;
    if (is_new_peak) restart_peak();
  }
  Frozen(const Frozen&) = delete;
  ~Frozen() {
    for (Shard* shard : table_.all_) shard->mutex.unlock();
  }

  void restart_peak() {
    table_.peak_ = in_use;
    for (Shard* shard : table_.all_) shard->ledger.restart_peak();
    take_back_unused_quotas();
  }

  void take_back_unused_quotas() {
    for (Shard* shard : table_.all_) shard->ledger.quota = shard->ledger.in_use();
    table_.unassigned_ = table_.peak_ - in_use;
  }

  Usage usage() const {
    Usage figures{in_use, table_.peak_};
    for (const Shard* shard : table_.all_)
      figures.out_of_order_releases += shard->ledger.out_of_order_releases;
    return figures;
  }

  std::size_t in_use = 0;
  bool is_new_peak;

 private:
  ShardTable& table_;
};

Shard& ShardTable::mine() {
  return by_thread_.get([&] {
    auto shard = std::make_unique<Shard>();
    const std::lock_guard lock(mutex_);
    shard->is_first = all_.empty();
    all_.push_back(shard.get());
    return shard;
  });
}

std::vector<Shard*> ShardTable::all() {
  const std::lock_guard lock(mutex_);
  return all_;
}

void ShardTable::raise_quota(Shard& shard) {
  const std::lock_guard lock(mutex_);
  {
    const std::lock_guard shard_lock(shard.mutex);
    const std::size_t excess = shard.ledger.in_use() - std::min(shard.ledger.in_use(), shard.ledger.quota);
    if (excess <= unassigned_) {
      unassigned_ -= excess;
      shard.ledger.quota += excess;
      return;
    }
  }
  if (recounts_ >= recounts_per_wait) await_other_threads();
  Frozen frozen(*this);
  if (frozen.is_new_peak) return;
  frozen.take_back_unused_quotas();
  ++recounts_;
}

// Threads that take and release quickly seldom hold their most at the same moment. The peak would then stay
// below the sum of their needs, and they would take quota from each other for ever. So now and then each is
// given the chance to reach its quota, where it stops for the table's mutex, and that moment does come.
void ShardTable::await_other_threads() {
  recounts_ = 0;
  for (Shard* shard : all_) {
    const std::lock_guard lock(shard->mutex);
    if (shard->ledger.quota > 0) --shard->ledger.quota;
  }
  const auto deadline = std::chrono::steady_clock::now() + longest_wait;
  for (const Shard* shard : all_) {
    const Ledger& ledger = shard->ledger;
    while (ledger.quota > 0 && ledger.in_use() <= ledger.quota)
      if (std::chrono::steady_clock::now() > deadline) return;
  }
}

void ShardTable::reset_peak() {
  const std::lock_guard lock(mutex_);
  Frozen(*this).restart_peak();
}

Usage ShardTable::usage() {
  const std::lock_guard lock(mutex_);
  return Frozen(*this).usage();
}

void ShardTable::report(PeakReport& report) {
  std::vector<LabelUsage>& labels = report.live_at_peak;
  std::map<std::string, std::size_t, std::less<>> positions;
  const auto add = [&](std::string_view label, std::size_t bytes) {
    const auto [entry, is_new] = positions.try_emplace(std::string(label), labels.size());
    if (is_new) labels.push_back({entry->first});
    ++labels[entry->second].count;
    labels[entry->second].bytes += bytes;
  };
  const std::lock_guard lock(mutex_);
  const Frozen frozen(*this);
  report.usage = frozen.usage();
  for (const Shard* shard : all_) {
    for (const Ledger::Released& loan : shard->ledger.released_since_peak())
      add(loan.label.text(), loan.bytes);
    for_each_loan(*shard, [&](const Chunk& loan) {
      if (shard->ledger.was_live_at_peak(loan)) add(loan.label.text(), loan.bytes);
    });
    report.size_to_reserve = std::max(report.size_to_reserve, shard->scratch_peak);
    for (const auto& arena : shard->arenas)
      report.size_to_reserve = std::max(report.size_to_reserve, arena->scratch_peak());
  }
  std::sort(labels.begin(), labels.end(), [](const LabelUsage& a, const LabelUsage& b) {
    return a.bytes != b.bytes ? a.bytes > b.bytes : a.label < b.label;
  });
}

std::string ShardTable::label_of_loan_at(const void* address) {
  const std::less<const void*> is_before;
  std::string label;
  for (Shard* shard : all()) {
    const std::lock_guard lock(shard->mutex);
    for_each_loan(*shard, [&](const Chunk& loan) {
      if (!is_before(address, loan.data) && is_before(address, loan.data + loan.bytes))
        label = loan.label.text();
    });
  }
  return label;
}

}  // namespace stiva::pool
