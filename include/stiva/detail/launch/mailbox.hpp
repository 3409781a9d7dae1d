// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstring>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/launch/launcher.hpp>
#include <stiva/errors.hpp>

// Hands one small value from a kernel to the host, sooner than a fence would:
//
//   Mailbox<double> mailbox(launcher);        before the launch
//   mailbox.post(total);                      in the kernel: by one thread, once all other work is done
//   return mailbox.wait(launcher, "stiva::sum");

namespace stiva::detail {

/// What a mailbox's words hold until they are written. If a real value matches either half, polling times out
/// and the value is read after a fence.
inline constexpr std::uint64_t unwritten_word = 0x7FF5'A5C3'9E1D'B247;

/// Spins until both halves of every word are written. Gives up after about two milliseconds: a kernel that
/// failed never writes, and beside a longer one a fence costs nothing.
STIVA_API bool poll_words(const volatile std::uint64_t* words, int count);

/// The words of the value may arrive in any order.
template <class T>
class Mailbox {
 public:
  Mailbox() = default;

  /// A row of `count` mailboxes, of which this is the first.
  template <class Exec>
  explicit Mailbox(Launcher<Exec>& launcher, int count = 1)
      : words_(static_cast<std::uint64_t*>(
            launcher.workspace.host_visible(count * word_count * sizeof(std::uint64_t)))) {
    for (int i = 0; i < count * word_count; ++i) words_[i] = unwritten_word;
  }

  KOKKOS_FUNCTION Mailbox operator[](int index) const {
    Mailbox other;
    other.words_ = words_ + index * word_count;
    return other;
  }

  KOKKOS_FUNCTION explicit operator bool() const { return words_ != nullptr; }

  KOKKOS_FUNCTION void post(const T& value) const {
    std::uint64_t pieces[word_count] = {};
    memcpy(pieces, static_cast<const void*>(&value), sizeof(T));
    // The caller may go on to read what this kernel, or an earlier one, wrote to pinned or shared memory.
    release_to_host();
    for (int i = 0; i < word_count; ++i) words_[i] = pieces[i];
  }

  template <class Exec>
  T wait(const Launcher<Exec>& launcher, const char* label) const {
    wait_for_row(launcher, label, 1);
    return read();
  }

  template <class Exec>
  void wait_for_row(const Launcher<Exec>& launcher, const char* label, int count) const {
    if (!launcher.machine.can_poll || !poll_words(words_, count * word_count)) launcher.exec.fence(label);
  }

  T read() const {
    std::uint64_t pieces[word_count];
    for (int i = 0; i < word_count; ++i) pieces[i] = words_[i];
    T value;
    std::memcpy(static_cast<void*>(&value), pieces, sizeof(T));
    return value;
  }

 private:
  static constexpr int word_count = (sizeof(T) + 7) / 8;

  volatile std::uint64_t* words_ = nullptr;
};

}  // namespace stiva::detail
