// SPDX-License-Identifier: Apache-2.0
#include "pool/crash_hint.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <mutex>

namespace stiva::pool {
namespace {

std::array<std::atomic<char>, 1024> hint_text;
std::atomic<std::size_t> hint_size = 0;
std::array<struct sigaction, NSIG> earlier_actions;

void print_hint(int signal, siginfo_t* info, void* /*context*/) {
  std::array<char, hint_text.size()> text{};
  const std::size_t size = hint_size.exchange(0);
  std::copy_n(hint_text.begin(), size, text.begin());
  [[maybe_unused]] const auto written = write(STDERR_FILENO, text.data(), size);
  sigaction(signal, &earlier_actions[signal], nullptr);
  // A fault comes again on return, now to the earlier handler. A signal that was sent does not.
  if (info->si_code <= 0) std::raise(signal);
}

bool handle(int signal) {
  struct sigaction action{};
  action.sa_sigaction = print_hint;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  return sigaction(signal, &action, &earlier_actions[signal]) == 0;
}

}  // namespace

void set_crash_hint(std::string_view hint, bool covers_aborts) {
  [[maybe_unused]] static const bool handles_faults = handle(SIGSEGV) && handle(SIGBUS);
  static std::once_flag handles_aborts;
  if (covers_aborts) std::call_once(handles_aborts, handle, SIGABRT);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  hint = hint.substr(0, hint_text.size());
  for (std::size_t i = 0; i < hint.size(); ++i) hint_text[i].store(hint[i], std::memory_order_relaxed);
  hint_size = hint.size();
}

void clear_crash_hint() { hint_size = 0; }

}  // namespace stiva::pool
