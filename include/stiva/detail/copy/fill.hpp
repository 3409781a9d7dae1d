// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include <stiva/detail/backend/stream.hpp>
#include <stiva/detail/launch/range.hpp>

// The kernel behind zeros and filled. It sees raw memory, so that a new View type costs no new kernel.

namespace stiva::detail {

/// Like a T to a kernel, which can then serve every type of that size and alignment.
template <std::size_t Size, std::size_t Alignment>
struct __attribute__((may_alias, aligned(Alignment))) Bytes {
  std::conditional_t<Alignment % 4 == 0, std::uint32_t, unsigned char>
      parts[Alignment % 4 == 0 ? Size / 4 : Size];
};
template <class T>
using BytesOf = Bytes<sizeof(T), alignof(T)>;

template <class Word>
struct FillKernel {
  Word* words;
  std::int64_t count;
  std::size_t tail_bytes;
  Word value;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (i < count) {
      words[i] = value;
      return;
    }
    // Clang 21 crashes on a memcpy of run-time length in a HIP kernel.
    for (std::size_t byte = 0; byte < tail_bytes; ++byte)
      reinterpret_cast<unsigned char*>(words + count)[byte] =
          reinterpret_cast<const unsigned char*>(&value)[byte];
  }
};

/// `memory` is the start of a loan, and so is aligned for the widest stores. Where `exec` cannot reach it,
/// the host fills it at once.
template <class MemorySpace, class Exec, class T>
void fill(const Exec& exec, void* memory, std::size_t bytes, const T& value) {
  if (bytes == 0) return;
  using Word = std::conditional_t<16 % sizeof(T) == 0, Bytes<16, 16>, BytesOf<T>>;
  FillKernel<Word> kernel{
      static_cast<Word*>(memory), static_cast<std::int64_t>(bytes / sizeof(Word)), bytes % sizeof(Word), {}};
  for (std::size_t offset = 0; offset < sizeof(Word); offset += sizeof(T))
    std::memcpy(reinterpret_cast<unsigned char*>(&kernel.value) + offset, &value, sizeof(T));
  const auto words = static_cast<std::int64_t>((bytes + sizeof(Word) - 1) / sizeof(Word));
  if constexpr (Kokkos::SpaceAccessibility<Exec, MemorySpace>::accessible) {
    Kokkos::parallel_for("stiva::fill", Range<Exec>(exec, 0, words), kernel);
  } else {
    const HostExec host;
    Kokkos::parallel_for("stiva::fill", Range<HostExec>(host, 0, words), kernel);
    InstanceStream(&host).wait();
  }
}

}  // namespace stiva::detail
