// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/paging.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <sstream>
#include <string>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace stiva::profiler {
namespace {

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

Count faults_of(int who) {
  rusage usage{};
  getrusage(who, &usage);
  return usage.ru_minflt;
}

Nanoseconds thread_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000L + time.tv_nsec;
}

/// Two huge pages' worth, so that it meets them if the system gives them unasked.
Paging probe_faults() {
  constexpr std::size_t bytes = std::size_t{4} << 20;
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return {};
  const std::size_t page = page_size();
  const Count faults = faults_of(RUSAGE_THREAD);
  const Nanoseconds begin = thread_time();
  for (std::size_t offset = 0; offset < bytes; offset += page)
    static_cast<volatile char*>(memory)[offset] = 1;
  const Paging probe{.probe_pages = bytes / page,
                     .probe_faults = faults_of(RUSAGE_THREAD) - faults,
                     .probe_ns = thread_time() - begin};
  munmap(memory, bytes);
  return probe;
}

}  // namespace

Count count_fresh_pages(const void* address, Bytes bytes) {
  // A large block is sampled in windows, which bounds the time.
  constexpr std::size_t window = 128, max_windows = 4;
  const std::size_t page = page_size();
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(address) / page;
  const std::size_t pages = bytes / page;
  const std::size_t windows = std::clamp<std::size_t>(pages / window / 2, 1, max_windows);
  const std::size_t length = std::min(pages / windows, window);
  std::array<unsigned char, window> states{};
  Count fresh = 0;
  for (std::size_t i = 0; i < windows; ++i) {
    const std::size_t begin = (2 * i + 1) * pages / (2 * windows) - length / 2;
    if (length == 0 ||
        mincore(reinterpret_cast<void*>((first + begin) * page), length * page, states.data()) != 0)
      return 0;
    fresh += std::count_if(states.begin(), states.begin() + length, [](int state) { return state % 2 == 0; });
  }
  return fresh * pages / (windows * length);
}

bool can_count_fresh_pages() {
  void* const page = mmap(nullptr, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return false;
  const bool is_fresh = count_fresh_pages(page, page_size()) == 1;
  munmap(page, page_size());
  return is_fresh;
}

PagingMeter::PagingMeter() : main_thread_(static_cast<pid_t>(syscall(SYS_gettid))), start_(counters()) {}

Paging PagingMeter::counters() const {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(main_thread_) + "/stat"), line, '\0');
  // Numbered as in proc(5). The second field, a name in brackets, may hold anything.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  Paging paging{.faults = faults_of(RUSAGE_SELF) - faults_of(RUSAGE_THREAD)};
  std::string field;
  for (int number = 3; number <= 15 && fields >> field; ++number) {
    if (number == 10) paging.main_faults = std::stoull(field);
    if (number == 15) paging.main_system_ns = std::stoull(field) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
  }
  // The recording thread's faults are not the program's; the main thread's are.
  if (syscall(SYS_gettid) == main_thread_) paging.faults = faults_of(RUSAGE_SELF);
  return paging;
}

Paging PagingMeter::read(bool probe) {
  if (probe && probe_.probe_pages == 0) probe_ = probe_faults();
  const Paging now = counters();
  Paging paging = probe_;
  for (const auto part : {&Paging::faults, &Paging::main_faults, &Paging::main_system_ns})
    paging.*part = now.*part - std::min(now.*part, start_.*part);
  return paging;
}

}  // namespace stiva::profiler
