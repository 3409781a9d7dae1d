// SPDX-License-Identifier: Apache-2.0
#include "pool/checker.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>

#include <stiva/detail/support/text.hpp>

#include "pool/crash_hint.hpp"
#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

/// For a new loan, where writes need not be detected. All bits set is a NaN in every floating type.
Pattern fresh_pattern(const Chunk& loan) {
  return loan.values == ValueKind::Other || loan.values == ValueKind::Integer ? Checker::other_poison
                                                                              : 0xffffffff;
}

std::string place_of(const char* file, int line) {
  return detail::printable(file) + ':' + std::to_string(line);
}

MemoryRange overwrite(std::byte* begin, std::byte* end, Pattern pattern) {
  return {
      .begin = begin, .bytes = static_cast<std::size_t>(end - begin), .written = pattern, .is_written = true};
}

/// Cuts checks and writes that may overlap into ranges that do not. Each list is in order of address.
std::vector<MemoryRange> overlay(const std::vector<MemoryRange>& checks,
                                 const std::vector<MemoryRange>& writes) {
  std::vector<std::byte*> cuts;
  for (const auto* list : {&checks, &writes})
    for (const MemoryRange& range : *list) cuts.insert(cuts.end(), {range.begin, range.begin + range.bytes});
  std::sort(cuts.begin(), cuts.end());
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

  const auto covering = [](const std::vector<MemoryRange>& list, const std::byte* at) -> const MemoryRange* {
    const auto found = std::partition_point(
        list.begin(), list.end(), [&](const MemoryRange& range) { return range.begin + range.bytes <= at; });
    return found != list.end() && found->begin <= at ? &*found : nullptr;
  };
  std::vector<MemoryRange> ranges;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    const MemoryRange* check = covering(checks, cuts[i]);
    const MemoryRange* write = covering(writes, cuts[i]);
    if (check == nullptr && write == nullptr) continue;
    MemoryRange& range = ranges.emplace_back(write != nullptr ? *write : MemoryRange());
    range.begin = cuts[i];
    range.bytes = static_cast<std::size_t>(cuts[i + 1] - cuts[i]);
    if (check == nullptr) continue;
    range.tag = check->tag + static_cast<std::uint64_t>(cuts[i] - check->begin);
    range.expected = check->expected;
  }
  return ranges;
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

Checker::Expectation Checker::expect(const Chunk& loan, std::byte* begin, std::byte* end, Pattern pattern,
                                     const char* finding) {
  return {begin,     end,       pattern,   finding,   std::string(loan.label.text()),
          loan.file, loan.line, loan.data, loan.bytes};
}

// A stray addition must change the pattern, which rules out a quiet NaN.
Pattern Checker::guard_pattern(const Chunk& loan) const {
  // Signalling NaNs, which arithmetic makes quiet. But a GPU's atomic addition of doubles leaves any NaN as
  // it is, so there the pattern is -5.8e9: absurd when read, yet changed by adding a millionth.
  if (loan.values == ValueKind::Float) return 0x7fa5a5a5;
  if (loan.values == ValueKind::Double) return resource_.name() == "Host" ? 0x7ff5a5a5 : 0xc1f5a5a5;
  // A huge negative integer, and close to zero in every floating type.
  return 0x8bad8bad;
}

Pattern Checker::released_pattern(const Chunk& loan) const {
  return loan.values == ValueKind::Integer ? other_poison : guard_pattern(loan);
}

void Checker::lent(const Chunk& loan, const Stream& stream) {
  std::byte* const data_end = loan.data + loan.bytes;
  check_and_fill(&stream, reclaim(loan.begin, loan.end),
                 {overwrite(loan.begin, loan.data, guard_pattern(loan)),
                  overwrite(loan.data, data_end, fresh_pattern(loan)),
                  overwrite(data_end, loan.end, guard_pattern(loan))});
  note_poisoned_indices(loan, false);
}

void Checker::released(const Chunk& loan, const Stream* stream) {
  std::byte* const data_end = loan.data + loan.bytes;
  std::vector<MemoryRange> poison;
  if (loan.block != nullptr && loan.bytes > 0) {
    poison.push_back(overwrite(loan.data, data_end, released_pattern(loan)));
    const std::lock_guard lock(mutex_);
    poisoned_.emplace(loan.data,
                      expect(loan, loan.data, data_end, released_pattern(loan), "write after release to"));
  }
  check_and_fill(stream,
                 {expect(loan, loan.begin, loan.data - loan.header_bytes, guard_pattern(loan),
                         "write before the start of"),
                  expect(loan, data_end, loan.end, guard_pattern(loan), "write past the end of")},
                 poison);
  note_poisoned_indices(loan, true);
}

void Checker::note_poisoned_indices(const Chunk& loan, bool is_released) const {
  if (loan.values != ValueKind::Integer && loan.values != ValueKind::Other) return;
  static std::atomic<bool> has_named_one = false;
  std::string hint =
      "stiva: STIVA_CHECK=1 has poisoned scratch and buffers, which may be why the program stops: an "
      "index or a pointer that is read from one before it is written, or after its release, is wild "
      "(2147212973 for an int)";
  if (is_released) {
    hint += ". The last to be released was " + detail::quote(loan.label.text().substr(0, 200)) +
            ", taken at " + place_of(loan.file, loan.line);
    has_named_one = true;
  } else if (has_named_one) {
    return;
  }
  set_crash_hint(hint + '\n', resource_.is_stream_ordered());
}

void Checker::block_removed(const Block& block) {
  check_and_fill(nullptr, reclaim(block.allocation, block.allocation + block.size), {});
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

void Checker::check_and_fill(const Stream* stream, const std::vector<Expectation>& checks,
                             const std::vector<MemoryRange>& writes) {
  const bool is_immediate = stream == nullptr || !resource_.is_stream_ordered();
  // Held until the checks are queued, so that finish() on another thread forgets no check too early.
  const std::lock_guard lock(queued().mutex);
  const std::uint64_t first_tag = queued().next_tag;
  std::vector<MemoryRange> tagged;
  for (const Expectation& check : checks) {
    const auto bytes = static_cast<std::size_t>(check.end - check.begin);
    tagged.push_back(
        {.begin = check.begin, .bytes = bytes, .tag = queued().next_tag, .expected = check.pattern});
    queued().by_tag.emplace(queued().next_tag,
                            Queued::Check{check, this, is_immediate ? synchronous : stream->id()});
    queued().next_tag += bytes;
  }
  resource_.patterns().check_and_fill(stream, overlay(tagged, writes));
  stop_on_finding();
  if (is_immediate) queued().by_tag.erase(queued().by_tag.lower_bound(first_tag), queued().by_tag.end());
}

void Checker::finish(const Stream* stream) {
  if (stream == nullptr || !resource_.is_stream_ordered()) return;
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
  const std::uint64_t tag = resource_.patterns().first_difference();
  if (tag == no_tag) return;
  const auto& [first_tag, check] = *std::prev(queued().by_tag.upper_bound(tag));
  const Expectation& broken = check.expectation;
  std::fprintf(stderr, "stiva: %s %s at byte offset %td; it has %zu bytes of %s memory and was taken at %s\n",
               broken.finding, detail::quote(broken.label).c_str(),
               broken.begin + (tag - first_tag) - broken.data, broken.bytes, resource_.name().c_str(),
               place_of(broken.file, broken.line).c_str());
  clear_crash_hint();
  std::abort();
}

}  // namespace stiva::pool
