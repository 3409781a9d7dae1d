// SPDX-License-Identifier: Apache-2.0
#include "pool/checker.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include <stiva/detail/text.hpp>

namespace stiva::pool {

Checker::Origin Checker::origin_of(const Piece& loan) {
  return {std::string(loan.label.text()),
          loan.file,
          loan.line,
          loan.data,
          loan.bytes,
          loan.is_floating ? floating_poison : other_poison};
}

void Checker::fill(const Stream* stream, std::byte* begin, std::byte* end, Pattern pattern) {
  if (begin < end) resource_.fill(stream, begin, static_cast<std::size_t>(end - begin), pattern);
}

void Checker::expect(const Stream* stream, const std::byte* begin, const std::byte* end, Pattern pattern,
                     const Origin& origin, const char* finding) {
  const auto bytes = static_cast<std::size_t>(end - begin);
  const std::size_t first = resource_.find_difference(stream, begin, bytes, pattern);
  if (first == bytes) return;
  std::fprintf(stderr,
               "stiva: %s %s at byte offset %td; it has %zu bytes of %s memory and was taken at %s:%d\n",
               finding, detail::quote(origin.label).c_str(), begin + first - origin.data, origin.bytes,
               resource_.name().c_str(), detail::printable(origin.file).c_str(), origin.line);
  std::abort();
}

void Checker::lent(const Piece& loan, const Stream& stream) {
  reclaim(loan.begin, loan.end, &stream);
  fill(&stream, loan.begin, loan.data, guard_pattern);
  fill(&stream, loan.data, loan.data + loan.bytes, loan.is_floating ? floating_poison : other_poison);
  fill(&stream, loan.data + loan.bytes, loan.end, guard_pattern);
}

void Checker::released(const Piece& loan, const Stream* stream) {
  Origin origin = origin_of(loan);
  std::byte* const data_end = loan.data + loan.bytes;
  expect(stream, loan.begin, loan.data, guard_pattern, origin, "write before the start of");
  expect(stream, data_end, loan.end, guard_pattern, origin, "write past the end of");
  if (loan.block == nullptr || loan.bytes == 0) return;
  fill(stream, loan.data, data_end, origin.poison);
  const std::lock_guard lock(mutex_);
  poisoned_.emplace(loan.data, Poisoned{data_end, std::move(origin)});
}

void Checker::reclaim(std::byte* begin, std::byte* end, const Stream* stream) {
  std::vector<std::pair<std::byte*, Poisoned>> overlaps;
  {
    const std::lock_guard lock(mutex_);
    auto entry = poisoned_.lower_bound(begin);
    if (entry != poisoned_.begin() && std::prev(entry)->second.end > begin) --entry;
    while (entry != poisoned_.end() && entry->first < end) {
      const auto [first, range] = *entry;
      entry = poisoned_.erase(entry);
      // What lies outside stays poisoned, and is checked in its turn.
      if (first < begin) poisoned_.emplace(first, Poisoned{begin, range.origin});
      if (range.end > end) poisoned_.emplace(end, range);
      overlaps.emplace_back(std::max(first, begin), Poisoned{std::min(range.end, end), range.origin});
    }
  }
  for (const auto& [first, range] : overlaps)
    expect(stream, first, range.end, range.origin.poison, range.origin, "write after release to");
}

}  // namespace stiva::pool
