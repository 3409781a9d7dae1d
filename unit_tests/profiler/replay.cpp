// SPDX-License-Identifier: Apache-2.0
// Stands in for Kokkos: loads the tool in KOKKOS_TOOLS_LIBS and plays it the events on standard input, so
// that tests can have a GPU's events on any machine, and events that Kokkos would not send.
// The clock is simulated, so that a busy machine cannot change a profile: an event takes a microsecond, and
// "sleep" adds milliseconds.
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "autopool/watch_hook.hpp"
#include "profiler/plugin/hooks.hpp"

namespace {

using namespace std::chrono_literals;
using stiva::profiler::SpaceHandle;

bool is_clock_simulated = false;
std::atomic<std::int64_t> simulated_ns = 0;

void advance_clock(std::chrono::nanoseconds time) { simulated_ns += time.count(); }

void* find(const char* name) {
  static const char* const path = std::getenv("KOKKOS_TOOLS_LIBS");
  static void* const tool = path == nullptr ? nullptr : dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  void* hook = tool == nullptr ? nullptr : dlsym(tool, name);
  if (hook != nullptr) return hook;
  std::cerr << "replay: no tool with " << name << '\n';
  std::exit(99);
}

#define HOOK(name) reinterpret_cast<decltype(&(name))>(find(#name))
const auto allocate_data = HOOK(kokkosp_allocate_data);
const auto deallocate_data = HOOK(kokkosp_deallocate_data);
const auto begin_deep_copy = HOOK(kokkosp_begin_deep_copy);
const auto end_deep_copy = HOOK(kokkosp_end_deep_copy);
const auto begin_for = HOOK(kokkosp_begin_parallel_for);
const auto begin_reduce = HOOK(kokkosp_begin_parallel_reduce);
const auto begin_scan = HOOK(kokkosp_begin_parallel_scan);
const auto end_reduce = HOOK(kokkosp_end_parallel_reduce);
const auto notify = HOOK(stiva_profiler_notice_v1);
const auto begin_fence = HOOK(kokkosp_begin_fence);
const auto end_fence = HOOK(kokkosp_end_fence);
const auto push_region = HOOK(kokkosp_push_profile_region);
const auto pop_region = HOOK(kokkosp_pop_profile_region);
const auto report_loan = HOOK(stiva_profiler_loan_v1);

struct Memory {
  std::string space;
  std::string label;
  std::uintptr_t address = 0;
  std::uint64_t bytes = 0;

  SpaceHandle handle() const {
    SpaceHandle result{};
    space.copy(result.name, sizeof(result.name) - 1);
    return result;
  }
  const void* pointer() const { return reinterpret_cast<const void*>(address); }
  void allocate() const { allocate_data(handle(), label.c_str(), pointer(), bytes); }
  void free() const { deallocate_data(handle(), label.c_str(), pointer(), bytes); }
  void loan(bool taken, bool is_buffer = false) const {
    const stiva::pool::LoanEvent event{space.c_str(), label.data(), label.size(), pointer(),
                                       bytes,         taken,        is_buffer};
    report_loan(&event);
  }
  void copy_to(const Memory& to) const {
    begin_deep_copy(to.handle(), to.label.c_str(), to.pointer(), handle(), label.c_str(), pointer(), bytes);
  }
};

template <class T>
T next() {
  T value{};
  if constexpr (std::is_same_v<T, std::string>)
    std::cin >> std::quoted(value);
  else
    std::cin >> value;
  return value;
}

Memory next_memory() {
  return {next<std::string>(), next<std::string>(), next<std::uintptr_t>(), next<std::uint64_t>()};
}

constexpr std::uint32_t cuda_device = 2 << 24;

void fence(const std::string& name, std::uint32_t device = 0, std::chrono::microseconds time = {}) {
  std::uint64_t handle = 0;
  begin_fence(name.c_str(), device, &handle);
  advance_clock(time);
  end_fence(handle);
}

void begin_kernel(decltype(begin_for) begin, std::uint32_t device = cuda_device) {
  std::uint64_t handle = 0;
  begin(next<std::string>().c_str(), device, &handle);
}

/// Ten events a round, under `names` different names.
void churn(std::uintptr_t thread, long rounds, long names) {
  for (long round = 0; round < rounds; ++round) {
    const std::string name =
        "a name as long as a library would make it, number " + std::to_string(round % names);
    const Memory view{"Cuda", name, thread + 1, 1000};
    const Memory scratch{"Host", name, thread + 1, 24};
    push_region(name.c_str());
    view.allocate();
    scratch.loan(true);
    view.copy_to(scratch);
    fence(name);
    scratch.copy_to(view);
    scratch.loan(false);
    view.free();
    pop_region();
    advance_clock(10us);
  }
}

void churn_on_threads(long threads, long rounds, long names) {
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (long thread = 0; thread < threads; ++thread) workers.emplace_back(churn, thread, rounds, names);
}

stiva::autopool::CallHook call_hook = nullptr;

/// FUNCTION SPACE ADDRESS BYTES NANOSECONDS; an allocation with the address 0 has failed.
void call(bool is_free) {
  const Memory memory = next_memory();
  const stiva::autopool::CallEvent event{memory.space.c_str(),
                                         memory.label.c_str(),
                                         memory.pointer(),
                                         memory.bytes,
                                         next<std::uint64_t>(),
                                         0,
                                         stiva::autopool::MemoryKind::Device,
                                         is_free,
                                         memory.address != 0,
                                         0};
  call_hook(&event);
}

int overflow_stack(int depth) {
  const volatile char frame[1000] = {1};
  return depth < 0 ? 0 : overflow_stack(depth + frame[0]) + frame[1];
}

[[noreturn]] void exhaust_memory() {
  for (char* volatile lost = nullptr;;) lost = new char[lost == nullptr ? 1 : 1000];
}

/// Each depth is another call stack.
[[gnu::noinline]] void play_at_depth(int depth, void (*play)(const std::string&)) {
  if (depth > 0)
    play_at_depth(depth - 1, play);
  else
    play(next<std::string>());
  asm volatile("");  // no tail call
}

/// Another thread is busy in the hooks when the signal comes, and takes it.
void signal_while_busy() {
  std::thread busy(churn, 0, 1L << 40, 3);
  std::this_thread::sleep_for(20ms);
  pthread_kill(busy.native_handle(), SIGTERM);  // NOLINT(bugprone-bad-signal-to-kill-thread)
  busy.join();
}

/// A handler as libraries write them: it passes the signal on to the one that it found. If that was the
/// default it dies, or else goes on.
void chain_handler(int number, bool dies) {
  static struct sigaction found = {};
  static bool should_die = false;
  should_die = dies;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int signal, siginfo_t* info, void* context) {
    if (found.sa_handler != SIG_DFL) return found.sa_sigaction(signal, info, context);
    if (!should_die) return;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  };
  sigaction(number, &action, &found);
}

/// glibc aborts with its heap locked. The blocks are too large for a thread's own cache.
void free_twice() {
  void* volatile block = std::malloc(5000);
  void* volatile next_block = std::malloc(5000);
  std::free(block);
  std::free(block);  // NOLINT(clang-analyzer-unix.Malloc)
  std::free(next_block);
}

void print_highest_resident_kib() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "VmHWM:" && status >> word) std::cout << word << '\n';
}

// Not inlined, so that each kind of event has one call stack.
[[gnu::noinline]] void play(const std::string& event) {
  advance_clock(1us);
  if (event == "allocate") return next_memory().allocate();
  if (event == "free") return next_memory().free();
  if (event == "scratch" || event == "buffer") return next_memory().loan(true, event == "buffer");
  if (event == "release") return next_memory().loan(false);
  if (event == "fence") return fence(next<std::string>());
  if (event == "kernel") return begin_kernel(begin_for);
  if (event == "reduce" || event == "scan") return begin_kernel(event == "scan" ? begin_scan : begin_reduce);
  if (event == "host_reduce") return begin_kernel(begin_reduce, 0);
  if (event == "end") return end_reduce(0);
  if (event == "end_copy") return end_deep_copy();
  if (event == "poll") return notify(stiva::detail::Notice::PollsForResult);
  if (event == "drop_in") return notify(stiva::detail::Notice::DropInIsOn);
  if (event == "wait") {  // NAME MICROSECONDS, for a GPU
    const auto name = next<std::string>();
    return fence(name, cuda_device, 1us * next<long>());
  }
  if (event == "push") return push_region(next<std::string>().c_str());
  if (event == "pop") return pop_region();
  if (event == "finalize") return HOOK(kokkosp_finalize_library)();
  if (event == "resident") return print_highest_resident_kib();
  if (event == "sleep") return advance_clock(1ms * next<long>());
  if (event == "on_thread") return std::thread(play, next<std::string>()).join();
  if (event == "at_depth") return play_at_depth(next<int>(), play);
  if (event == "call" || event == "call_free") return call(event == "call_free");
  if (event == "raise") return static_cast<void>(std::raise(next<int>()));
  if (event == "signal_while_busy") return signal_while_busy();
  if (event == "chain_or_die" || event == "chain") return chain_handler(next<int>(), event != "chain");
  if (event == "ignore_for_a_while")
    return static_cast<void>(std::signal(SIGTERM, std::signal(SIGTERM, SIG_IGN)));
  if (event == "free_twice") return free_twice();
  if (event == "fault") *reinterpret_cast<volatile char*>(next<std::uintptr_t>()) = 0;
  if (event == "exhaust") exhaust_memory();
  if (event == "abort") std::abort();
  if (event == "throw") throw std::runtime_error(next<std::string>());
  if (event == "overflow") std::exit(overflow_stack(0));
  if (event == "say") return static_cast<void>(std::cout << next<std::string>() << '\n' << std::flush);
  if (event == "crash") std::_Exit(9);
  if (event == "copy") {
    const Memory from = next_memory();
    return from.copy_to(next_memory());
  }
  if (event == "churn") {
    const long threads = next<long>(), rounds = next<long>();
    return churn_on_threads(threads, rounds, next<long>());
  }
  if (event == "fork") {
    if (fork() == 0) std::exit(0);
    wait(nullptr);
    return;
  }
  if (event == "chdir" && chdir(next<std::string>().c_str()) == 0) return;
  std::cerr << "replay: cannot play " << event << '\n';
  std::exit(99);
}

}  // namespace

// Stands in for autopool too: the program's own symbols come before those of a preloaded library.
extern "C" __attribute__((visibility("default"))) std::uint32_t stiva_autopool_set_call_hook_v1(
    stiva::autopool::CallHook hook) {
  call_hook = hook;
  return stiva::autopool::sees_host;
}

// Likewise for the C library, beneath the tool's std::chrono::steady_clock.
extern "C" __attribute__((visibility("default"))) int clock_gettime(clockid_t clock,
                                                                    timespec* time) noexcept {
  static const auto real = reinterpret_cast<decltype(&clock_gettime)>(dlsym(RTLD_NEXT, "clock_gettime"));
  if (clock != CLOCK_MONOTONIC || !is_clock_simulated) return real(clock, time);
  const std::chrono::nanoseconds now(simulated_ns.load());
  *time = {now / 1s, (now % 1s).count()};
  return 0;
}

int main(int argc, char** argv) {
  const std::set<std::string> options(argv + 1, argv + argc);
  is_clock_simulated = !options.contains("--real-clock");
  if (options.contains("--handle-sigterm"))
    std::signal(SIGTERM, [](int) { static_cast<void>(write(STDOUT_FILENO, "handled\n", 8) == 8); });
  HOOK(kokkosp_init_library)(0, 0, 0, nullptr);
  for (std::string event; std::cin >> event;) play(event);
}
