// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstring>

#include <Kokkos_Core.hpp>

#include <stiva/detail/runtime/workspace.hpp>
#include <stiva/errors.hpp>

// Hands one small value from a kernel to the host, sooner than a fence would:
//
//   Mailbox<double> mailbox(workspace);       before the launch
//   mailbox.post(total);                      in the kernel: by one thread, once all other work is done
//   return mailbox.wait(exec, "stiva::sum");

namespace stiva::detail {

/// The back ends on which the host sees a running kernel's writes to pinned memory.
template <class Exec>
inline constexpr bool can_poll = false;
#if defined(KOKKOS_ENABLE_CUDA)
template <>
inline constexpr bool can_poll<Kokkos::Cuda> = true;
#elif defined(KOKKOS_ENABLE_HIP)
template <>
inline constexpr bool can_poll<Kokkos::HIP> = true;
#endif

/// Orders a kernel's earlier writes before its later ones as the host sees them. Kokkos' own fences order
/// them for the device alone.
KOKKOS_INLINE_FUNCTION void publish_to_host() {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
  desul::atomic_thread_fence(desul::MemoryOrderRelease(), desul::MemoryScopeNode());
#endif
}

/// Spins until no word is 0. Gives up after about two milliseconds: a kernel that failed never writes, and
/// beside a longer one a fence costs nothing.
STIVA_API bool poll_words(const volatile std::uint64_t* words, int count);

/// Each word holds four bytes of the value and a flag, so the words may arrive in any order.
template <class T>
class Mailbox {
 public:
  Mailbox() = default;

  /// A row of `count` mailboxes, of which this is the first.
  template <class Exec>
  explicit Mailbox(Workspace<Exec>& workspace, int count = 1)
      : words_(
            static_cast<std::uint64_t*>(workspace.host_visible(count * word_count * sizeof(std::uint64_t)))) {
    for (int i = 0; i < count * word_count; ++i) words_[i] = 0;
  }

  KOKKOS_FUNCTION Mailbox operator[](int index) const {
    Mailbox other;
    other.words_ = words_ + index * word_count;
    return other;
  }

  KOKKOS_FUNCTION explicit operator bool() const { return words_ != nullptr; }

  KOKKOS_FUNCTION void post(const T& value) const {
    std::uint32_t pieces[word_count] = {};
    memcpy(pieces, static_cast<const void*>(&value), sizeof(T));
    for (int i = 0; i < word_count; ++i) words_[i] = std::uint64_t{1} << 32 | pieces[i];
  }

  template <class Exec>
  T wait(const Exec& exec, const char* label) const {
    wait_for_row(exec, label, 1);
    return read();
  }

  template <class Exec>
  void wait_for_row(const Exec& exec, const char* label, int count) const {
    if (!may_return_early(exec) || !poll_words(words_, count * word_count)) exec.fence(label);
  }

  T read() const {
    std::uint32_t pieces[word_count];
    for (int i = 0; i < word_count; ++i) pieces[i] = static_cast<std::uint32_t>(words_[i]);
    T value;
    std::memcpy(static_cast<void*>(&value), pieces, sizeof(T));
    return value;
  }

 private:
  static constexpr int word_count = (sizeof(T) + 3) / 4;

  template <class Exec>
  static bool may_return_early([[maybe_unused]] const Exec& exec) {
    // On some systems the host faults if it touches shared memory while a kernel is still winding down.
    if constexpr (requires { exec.cuda_device_prop(); }) {
      return exec.cuda_device_prop().concurrentManagedAccess != 0;
    } else {
      return can_poll<Exec>;
    }
  }

  volatile std::uint64_t* words_ = nullptr;
};

}  // namespace stiva::detail
