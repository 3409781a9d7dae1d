// SPDX-License-Identifier: Apache-2.0
#include "pool/checker.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <stiva/detail/text.hpp>

#include "pool/immortal.hpp"

namespace stiva::pool {
namespace {

Pattern poison_of(const Piece& loan) {
  return loan.is_floating ? Checker::floating_poison : Checker::other_poison;
}

Stretch overwrite(std::byte* begin, std::byte* end, Pattern pattern) {
  return {
      .begin = begin, .bytes = static_cast<std::size_t>(end - begin), .written = pattern, .is_written = true};
}

/// Cuts checks and writes that may overlap into stretches that do not. Each list is in order of address.
std::vector<Stretch> overlay(const std::vector<Stretch>& checks, const std::vector<Stretch>& writes) {
  std::vector<std::byte*> cuts;
  for (const auto* list : {&checks, &writes})
    for (const Stretch& stretch : *list)
      cuts.insert(cuts.end(), {stretch.begin, stretch.begin + stretch.bytes});
  std::sort(cuts.begin(), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  const auto covering = [](const std::vector<Stretch>& list, const std::byte* at) -> const Stretch* {
    const auto found = std::partition_point(list.begin(), list.end(), [&](const Stretch& stretch) {
      return stretch.begin + stretch.bytes <= at;
    });
    return found != list.end() && found->begin <= at ? &*found : nullptr;
  };
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    const Stretch* check = covering(checks, cuts[i]);
    const Stretch* write = covering(writes, cuts[i]);
    if (check == nullptr && write == nullptr) continue;
    Stretch& stretch = stretches.emplace_back(write != nullptr ? *write : Stretch());
    stretch.begin = cuts[i];
    stretch.bytes = static_cast<std::size_t>(cuts[i + 1] - cuts[i]);
    if (check == nullptr) continue;
    stretch.tag = check->tag + static_cast<std::uint64_t>(cuts[i] - check->begin);
    stretch.expected = check->expected;
  }
  return stretches;
}

}  // namespace

/// The checks that may not have run yet. Pools share their resources, so tags are unique in the process.
struct Checker::Queued {
  struct Check {
    Expectation expectation;
    const Checker* checker;
    StreamId stream;
  };

  std::mutex mutex;
  std::uint64_t next_tag = 0;
  std::map<std::uint64_t, Check> by_tag;
};

Checker::Queued& Checker::queued() {
  static detail::Immortal<Queued> all;
  return *all;
}

Checker::Expectation Checker::expect(const Piece& loan, std::byte* begin, std::byte* end, Pattern pattern,
                                     const char* finding) {
  return {begin,     end,       pattern,   finding,   std::string(loan.label.text()),
          loan.file, loan.line, loan.data, loan.bytes};
}

void Checker::lent(const Piece& loan, const Stream& stream) {
  std::byte* const data_end = loan.data + loan.bytes;
  sweep(&stream, reclaim(loan.begin, loan.end),
        {overwrite(loan.begin, loan.data, guard_pattern), overwrite(loan.data, data_end, poison_of(loan)),
         overwrite(data_end, loan.end, guard_pattern)});
}

void Checker::released(const Piece& loan, const Stream* stream) {
  std::byte* const data_end = loan.data + loan.bytes;
  std::vector<Stretch> poison;
  if (loan.block != nullptr && loan.bytes > 0) {
    poison.push_back(overwrite(loan.data, data_end, poison_of(loan)));
    const std::lock_guard lock(mutex_);
    poisoned_.emplace(loan.data,
                      expect(loan, loan.data, data_end, poison_of(loan), "write after release to"));
  }
  sweep(stream,
        {expect(loan, loan.begin, loan.data, guard_pattern, "write before the start of"),
         expect(loan, data_end, loan.end, guard_pattern, "write past the end of")},
        poison);
}

void Checker::block_removed(const Block& block) {
  sweep(nullptr, reclaim(block.allocation, block.end()), {});
}

std::vector<Checker::Expectation> Checker::reclaim(std::byte* begin, std::byte* end) {
  const auto part = [](Expectation whole, std::byte* first, std::byte* last) {
    whole.begin = std::max(whole.begin, first);
    whole.end = std::min(whole.end, last);
    return whole;
  };
  std::vector<Expectation> inside;
  const std::lock_guard lock(mutex_);
  auto entry = poisoned_.lower_bound(begin);
  if (entry != poisoned_.begin() && std::prev(entry)->second.end > begin) --entry;
  while (entry != poisoned_.end() && entry->first < end) {
    const Expectation whole = std::move(entry->second);
    entry = poisoned_.erase(entry);
    // What lies outside stays poisoned, and is checked in its turn.
    if (whole.begin < begin) poisoned_.emplace(whole.begin, part(whole, whole.begin, begin));
    if (whole.end > end) poisoned_.emplace(end, part(whole, end, whole.end));
    inside.push_back(part(whole, begin, end));
  }
  return inside;
}

void Checker::sweep(const Stream* stream, const std::vector<Expectation>& checks,
                    const std::vector<Stretch>& writes) {
  const bool is_immediate = stream == nullptr || resource_.is_host_accessible();
  // Held until the sweep is queued, so that finish() on another thread forgets no check too early.
  const std::lock_guard lock(queued().mutex);
  const std::uint64_t first_tag = queued().next_tag;
  std::vector<Stretch> tagged;
  for (const Expectation& check : checks) {
    const auto bytes = static_cast<std::size_t>(check.end - check.begin);
    tagged.push_back(
        {.begin = check.begin, .bytes = bytes, .tag = queued().next_tag, .expected = check.pattern});
    queued().by_tag.emplace(queued().next_tag,
                            Queued::Check{check, this, is_immediate ? synchronous : stream->id()});
    queued().next_tag += bytes;
  }
  resource_.sweep(stream, overlay(tagged, writes));
  stop_on_finding();
  if (is_immediate) queued().by_tag.erase(queued().by_tag.lower_bound(first_tag), queued().by_tag.end());
}

void Checker::finish(const Stream* stream) {
  if (stream == nullptr || resource_.is_host_accessible()) return;
  const StreamId id = stream->id();
  std::unique_lock lock(queued().mutex);
  const std::uint64_t end_tag = queued().next_tag;
  lock.unlock();
  stream->wait();
  lock.lock();
  stop_on_finding();
  std::erase_if(queued().by_tag, [&](const auto& entry) {
    return entry.first < end_tag && entry.second.checker == this && entry.second.stream == id;
  });
}

void Checker::stop_on_finding() const {
  const std::uint64_t tag = resource_.first_difference();
  if (tag == no_tag) return;
  const auto& [first_tag, check] = *std::prev(queued().by_tag.upper_bound(tag));
  const Expectation& broken = check.expectation;
  std::fprintf(
      stderr, "stiva: %s %s at byte offset %td; it has %zu bytes of %s memory and was taken at %s:%d\n",
      broken.finding, detail::quote(broken.label).c_str(), broken.begin + (tag - first_tag) - broken.data,
      broken.bytes, resource_.name().c_str(), detail::printable(broken.file).c_str(), broken.line);
  std::abort();
}

}  // namespace stiva::pool
