// SPDX-License-Identifier: Apache-2.0
// Comparing and writing patterns in device memory, without waiting: a finding goes to pinned memory.
#include <atomic>

#include <stiva/detail/memory_space.hpp>

namespace stiva::detail {
namespace {

/// Gives each thread one aligned word of one stretch. The first and last words may stick out of it.
struct SweepKernel {
  using Word = std::uint64_t;
  static constexpr int most_stretches = 6;  // keeps the kernel's arguments small enough for a quick launch

  pool::Stretch stretches[most_stretches];
  std::int64_t ends[most_stretches];  // of each one's threads
  int count = 0;
  std::uint64_t* first_difference = nullptr;

  std::int64_t threads() const { return count == 0 ? 0 : ends[count - 1]; }

  void add(const pool::Stretch& stretch) {
    const auto begin = reinterpret_cast<std::uintptr_t>(stretch.begin);
    const std::size_t words = (begin % sizeof(Word) + stretch.bytes + sizeof(Word) - 1) / sizeof(Word);
    ends[count] = threads() + static_cast<std::int64_t>(words);
    stretches[count++] = stretch;
  }

  KOKKOS_FUNCTION void operator()(std::int64_t thread) const {
    int i = 0;
    while (thread >= ends[i]) ++i;
    const pool::Stretch& stretch = stretches[i];
    const auto begin = reinterpret_cast<std::uintptr_t>(stretch.begin);
    const std::uintptr_t end = begin + stretch.bytes;
    const std::uintptr_t first =
        (begin / sizeof(Word) + (thread - (i == 0 ? 0 : ends[i - 1]))) * sizeof(Word);
    const Word expected = Word{stretch.expected} << 32 | stretch.expected;
    const Word written = Word{stretch.written} << 32 | stretch.written;

    auto* const word = reinterpret_cast<Word*>(first);
    if (first >= begin && first + sizeof(Word) <= end && (stretch.tag == pool::no_tag || *word == expected)) {
      if (stretch.is_written) *word = written;
      return;
    }
    bool is_reported = stretch.tag == pool::no_tag;
    for (std::uintptr_t at = Kokkos::max(first, begin); at < Kokkos::min(first + sizeof(Word), end); ++at) {
      auto& byte = *reinterpret_cast<unsigned char*>(at);
      const auto shift = 8 * (at - first);
      if (!is_reported && byte != static_cast<unsigned char>(expected >> shift)) {
        Kokkos::atomic_min(first_difference, stretch.tag + (at - begin));
        is_reported = true;
      }
      if (stretch.is_written) byte = static_cast<unsigned char>(written >> shift);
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

}  // namespace

void KokkosResource::sweep(const pool::Stream* stream, std::span<const pool::Stretch> stretches) {
  if (is_host_accessible()) return MemoryResource::sweep(stream, stretches);
  // Device memory is lent under device instances only.
  using Device = Kokkos::DefaultExecutionSpace;
  const Device exec =
      stream != nullptr ? static_cast<const InstanceStream<Device>*>(stream)->exec() : Device();
  while (!stretches.empty()) {
    SweepKernel kernel;
    for (; kernel.count < SweepKernel::most_stretches && !stretches.empty();
         stretches = stretches.subspan(1)) {
      kernel.add(stretches.front());
      if (stretches.front().tag != pool::no_tag) kernel.first_difference = finding_word();
    }
    Kokkos::parallel_for(
        "stiva::sweep",
        Kokkos::RangePolicy<Device, Kokkos::IndexType<std::int64_t>>(exec, 0, kernel.threads()), kernel);
  }
  if (stream == nullptr) exec.fence("stiva::sweep");
}

std::uint64_t KokkosResource::first_difference() const {
  if (is_host_accessible()) return MemoryResource::first_difference();
  const volatile std::uint64_t* word = device_finding;
  return word != nullptr ? *word : pool::no_tag;
}

}  // namespace stiva::detail
