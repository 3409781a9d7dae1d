// SPDX-License-Identifier: Apache-2.0
#include "pool/patterns.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "support/immortal.hpp"

namespace stiva::pool {
namespace {

constexpr std::size_t sample_bytes = 4096;
using Sample = std::array<unsigned char, sample_bytes + sizeof(Pattern)>;

/// Makes the pattern as it should read from `memory` on, so that memcpy and memcmp can do the work.
const unsigned char* make_sample(Sample& sample, const void* memory, std::size_t bytes, Pattern pattern) {
  const std::size_t phase = reinterpret_cast<std::uintptr_t>(memory) % sizeof(Pattern);
  for (std::size_t i = 0; i < phase + std::min(bytes, sample_bytes); i += sizeof(Pattern))
    std::memcpy(&sample[i], &pattern, sizeof(Pattern));
  return sample.data() + phase;
}

void write_pattern(void* memory, std::size_t bytes, Pattern pattern) {
  Sample storage;
  const unsigned char* sample = make_sample(storage, memory, bytes, pattern);
  for (std::size_t done = 0; done < bytes; done += sample_bytes)
    std::memcpy(static_cast<unsigned char*>(memory) + done, sample, std::min(sample_bytes, bytes - done));
}

/// The offset of the first byte that breaks the pattern, or `bytes`.
std::size_t find_difference(const void* memory, std::size_t bytes, Pattern pattern) {
  Sample storage;
  const unsigned char* sample = make_sample(storage, memory, bytes, pattern);
  for (std::size_t done = 0; done < bytes; done += sample_bytes) {
    const unsigned char* first = static_cast<const unsigned char*>(memory) + done;
    const std::size_t count = std::min(sample_bytes, bytes - done);
    if (std::memcmp(first, sample, count) != 0)
      return done + static_cast<std::size_t>(std::mismatch(first, first + count, sample).first - first);
  }
  return bytes;
}

class HostPatterns final : public PatternEngine {
 public:
  void check_and_fill(const Stream* /*stream*/, std::span<const MemoryRange> ranges) override {
    for (const MemoryRange& range : ranges) {
      if (range.tag != no_tag) {
        const std::size_t offset = find_difference(range.begin, range.bytes, range.expected);
        if (offset < range.bytes)
          first_difference_ = std::min<std::uint64_t>(first_difference_, range.tag + offset);
      }
      if (range.is_written) write_pattern(range.begin, range.bytes, range.written);
    }
  }
  std::uint64_t first_difference() const override { return first_difference_; }

 private:
  std::atomic<std::uint64_t> first_difference_ = no_tag;
};

}  // namespace

PatternEngine& host_patterns() {
  static detail::Immortal<HostPatterns> engine;
  return *engine;
}

PatternEngine& MemoryResource::patterns() { return host_patterns(); }

}  // namespace stiva::pool
