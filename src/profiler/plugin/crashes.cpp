// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/crashes.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <exception>

#include <sys/syscall.h>
#include <unistd.h>

namespace stiva::profiler {
namespace {

using SignalAction = struct sigaction;

constinit SaveProfile save_profile = nullptr;
constinit std::array<SignalAction, NSIG> previous_actions{};
constinit std::terminate_handler previous_terminate = nullptr;

void on_signal(int signal, siginfo_t* info, void* context) {
  const int error = errno;
  const SignalAction& previous = previous_actions[signal];
  SignalAction current{};
  sigaction(signal, nullptr, &current);
  save_profile(signal, nullptr);
  if (current.sa_sigaction == on_signal || current.sa_handler == SIG_DFL) {
    // It is delivered again when this returns, with the same details, to whatever would have had it.
    sigaction(signal, &previous, nullptr);
    if (syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), signal, info) != 0) raise(signal);
  } else if (previous.sa_handler != SIG_DFL) {  // a later handler of the program is passing it down
    if ((previous.sa_flags & SA_SIGINFO) != 0)
      previous.sa_sigaction(signal, info, context);
    else
      previous.sa_handler(signal);
  }
  errno = error;
}

[[noreturn]] void on_terminate() {
  try {
    if (const std::exception_ptr exception = std::current_exception()) std::rethrow_exception(exception);
  } catch (const std::exception& error) {
    save_profile(0, error.what());
  } catch (...) {
    save_profile(0, "");
  }
  if (previous_terminate != nullptr) previous_terminate();
  std::abort();
}

/// For an overflow of this thread's stack.
void provide_signal_stack() {
  static constinit std::array<char, std::size_t{128} << 10> memory{};
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {};
  stack.ss_sp = memory.data();
  stack.ss_size = memory.size();
  sigaltstack(&stack, nullptr);
}

}  // namespace

void watch_for_crashes(SaveProfile save) {
  save_profile = save;
  previous_terminate = std::set_terminate(on_terminate);
  provide_signal_stack();
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV,
                           SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGSYS}) {
    SignalAction& previous = previous_actions[signal];
    if (sigaction(signal, nullptr, &previous) != 0 || previous.sa_handler == SIG_IGN) continue;
    // A program that handles one of these is using it, not dying of it.
    const bool is_message = signal == SIGPIPE || signal == SIGALRM || signal == SIGUSR1 || signal == SIGUSR2;
    if (is_message && previous.sa_handler != SIG_DFL) continue;
    SignalAction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | (previous.sa_flags & SA_RESTART);
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace stiva::profiler
