// SPDX-License-Identifier: Apache-2.0
// Stands in for Kokkos: loads the tool in KOKKOS_TOOLS_LIBS and plays it the events on standard input, so
// that tests can have a GPU's events on any machine, and events that Kokkos would not send.
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profiler/plugin/hooks.hpp"

namespace {

using stiva::profiler::SpaceHandle;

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

void fence(const std::string& name) {
  std::uint64_t handle = 0;
  begin_fence(name.c_str(), 0, &handle);
  end_fence(handle);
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
  }
}

void churn_on_threads(long threads, long rounds, long names) {
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (long thread = 0; thread < threads; ++thread) workers.emplace_back(churn, thread, rounds, names);
}

void print_highest_resident_kib() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;)
    if (word == "VmHWM:" && status >> word) std::cout << word << '\n';
}

void play(const std::string& event) {
  if (event == "allocate") return next_memory().allocate();
  if (event == "free") return next_memory().free();
  if (event == "scratch" || event == "buffer") return next_memory().loan(true, event == "buffer");
  if (event == "release") return next_memory().loan(false);
  if (event == "fence") return fence(next<std::string>());
  if (event == "push") return push_region(next<std::string>().c_str());
  if (event == "pop") return pop_region();
  if (event == "finalize") return HOOK(kokkosp_finalize_library)();
  if (event == "resident") return print_highest_resident_kib();
  if (event == "sleep") return std::this_thread::sleep_for(std::chrono::milliseconds(next<long>()));
  if (event == "on_thread") return std::thread(play, next<std::string>()).join();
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

int main() {
  HOOK(kokkosp_init_library)(0, 0, 0, nullptr);
  for (std::string event; std::cin >> event;) play(event);
}
