// SPDX-License-Identifier: Apache-2.0
// Comparing and writing patterns in device memory, without waiting: a finding goes to pinned memory. This
// does not use the copy layer's fill, which lies above this layer and only writes. One launch here compares
// and rewrites a loan and both of its guards.
#include <atomic>

#include <stiva/detail/memory/memory_space.hpp>

#include "pool/patterns.hpp"
#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

/// Gives each thread one aligned word of one range. The first and last words may stick out of it.
struct PatternKernel {
  using Word = std::uint64_t;
  static constexpr int max_ranges = 6;  // keeps the kernel's arguments small enough for a quick launch

  pool::MemoryRange ranges[max_ranges];
  std::int64_t ends[max_ranges];  // of each one's threads
  int count = 0;
  std::uint64_t* first_difference = nullptr;

  std::int64_t threads() const { return count == 0 ? 0 : ends[count - 1]; }

  void add(const pool::MemoryRange& range) {
    const auto begin = reinterpret_cast<std::uintptr_t>(range.begin);
    const std::size_t words = (begin % sizeof(Word) + range.bytes + sizeof(Word) - 1) / sizeof(Word);
    ends[count] = threads() + static_cast<std::int64_t>(words);
    ranges[count++] = range;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    int i = 0;
    while (thread >= ends[i]) ++i;
    const pool::MemoryRange& range = ranges[i];
    const auto begin = reinterpret_cast<std::uintptr_t>(range.begin);
    const std::uintptr_t end = begin + range.bytes;
    const std::uintptr_t first =
        (begin / sizeof(Word) + (thread - (i == 0 ? 0 : ends[i - 1]))) * sizeof(Word);
    const Word expected = Word{range.expected} << 32 | range.expected;
    const Word written = Word{range.written} << 32 | range.written;

    auto* const word = reinterpret_cast<Word*>(first);
    if (first >= begin && first + sizeof(Word) <= end && (range.tag == pool::no_tag || *word == expected)) {
      if (range.is_written) *word = written;
      return;
    }
    bool is_reported = range.tag == pool::no_tag;
    for (std::uintptr_t at = Kokkos::max(first, begin); at < Kokkos::min(first + sizeof(Word), end); ++at) {
      auto& byte = *reinterpret_cast<unsigned char*>(at);
      const auto shift = 8 * (at - first);
      if (!is_reported && byte != static_cast<unsigned char>(expected >> shift)) {
        Kokkos::atomic_min(first_difference, range.tag + (at - begin));
        is_reported = true;
      }
      if (range.is_written) byte = static_cast<unsigned char>(written >> shift);
    }
  }
};

std::atomic<std::uint64_t*> device_finding = nullptr;

std::uint64_t* finding_word() {
  static std::uint64_t* const word = [] {
    auto* memory = static_cast<std::uint64_t*>(PinnedSpace().allocate("stiva::check", sizeof(std::uint64_t)));
    *memory = pool::no_tag;
    at_finalize([] {
      PinnedSpace().deallocate("stiva::check", device_finding.exchange(nullptr), sizeof(std::uint64_t));
    });
    return device_finding = memory;
  }();
  return word;
}

class DevicePatterns final : public pool::PatternEngine {
 public:
  void check_and_fill(const pool::Stream* stream, std::span<const pool::MemoryRange> ranges) override {
    const DeviceExec* const ordering = device_instance_of(stream);
    const DeviceExec exec = ordering != nullptr ? *ordering : DeviceExec();
    while (!ranges.empty()) {
      PatternKernel kernel;
      for (; kernel.count < PatternKernel::max_ranges && !ranges.empty(); ranges = ranges.subspan(1)) {
        kernel.add(ranges.front());
        if (ranges.front().tag != pool::no_tag) kernel.first_difference = finding_word();
      }
      Kokkos::parallel_for(
          "stiva::check",
          Kokkos::RangePolicy<DeviceExec, Kokkos::IndexType<std::int64_t>>(exec, 0, kernel.threads()),
          kernel);
    }
    if (ordering == nullptr) exec.fence("stiva::check");
  }

  std::uint64_t first_difference() const override {
    const volatile std::uint64_t* word = device_finding;
    return word != nullptr ? *word : pool::no_tag;
  }
};

}  // namespace

pool::PatternEngine& KokkosResource::patterns() {
  static Immortal<DevicePatterns> on_device;
  return is_stream_ordered() ? *on_device : pool::host_patterns();
}

}  // namespace stiva::detail
