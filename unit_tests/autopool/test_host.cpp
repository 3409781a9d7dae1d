// SPDX-License-Identifier: Apache-2.0
// The host side, over the C library's own allocator.
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <thread>

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "autopool/host_memory.hpp"
#include "support.hpp"

extern "C" void __libc_free(void*);  // NOLINT(bugprone-reserved-identifier)

namespace stiva::test {
namespace {

/// Above the most that glibc keeps by itself.
constexpr std::size_t large = 40 * MiB;

char* touched(void* memory, std::size_t bytes, char value = 1) {
  for (std::size_t offset = 0; offset < bytes; offset += 4096)
    static_cast<volatile char*>(memory)[offset] = value;
  return static_cast<char*>(memory);
}

void use(std::size_t bytes) { std::free(touched(std::malloc(bytes), bytes)); }

/// Runs `work` in a fresh process, whose limits and peak it may change.
#define EXPECT_ALONE(work)                        \
  GTEST_FLAG_SET(death_test_style, "threadsafe"); \
  EXPECT_EXIT(std::exit((work)() ? 0 : 1), testing::ExitedWithCode(0), "")

TEST(Host, ReusesLargeBlocksThroughEveryEntryPoint) {
  std::free(touched(std::malloc(large), large, 'a'));
  const auto expect_reuse = [](void* memory, std::size_t alignment) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % alignment, 0U);
    EXPECT_GE(malloc_usable_size(memory), large);
    EXPECT_EQ(static_cast<volatile char*>(memory)[8192] == 'a', is_pooled() && alignment <= 128);
    return memory;
  };
  std::free(expect_reuse(std::malloc(large), 16));
  std::free(expect_reuse(std::realloc(nullptr, large), 16));
  std::free(expect_reuse(std::aligned_alloc(64, large), 64));
  std::free(expect_reuse(memalign(128, large), 128));
  void* memory = nullptr;
  ASSERT_EQ(posix_memalign(&memory, 64, large), 0);
  std::free(expect_reuse(memory, 64));
  operator delete(expect_reuse(operator new(large, std::align_val_t{64}), 64), std::align_val_t{64});
  std::free(expect_reuse(std::aligned_alloc(4096, large), 4096));
}

TEST(Host, KeepsTheCLibrarysPromises) {
  use(large);
  char* const zeros = static_cast<char*>(std::calloc(large, 1));
  EXPECT_EQ(zeros[8192], 0);
  std::free(zeros);

  char* memory = touched(std::malloc(large), large, 'b');
  for (const std::size_t bytes : {2 * large, MiB, std::size_t{5000}, large}) {
    memory = static_cast<char*>(std::realloc(memory, bytes));  // NOLINT(bugprone-suspicious-realloc-usage)
    EXPECT_EQ(memory[4096], 'b');
  }
  std::free(memory);

  memory = touched(std::malloc(large), large);
  errno = EDOM;
  std::free(memory);
  EXPECT_EQ(errno, EDOM);

  const volatile std::size_t too_much = SIZE_MAX / 16;
  int other = 0;
  void* untouched = &other;
  EXPECT_EQ(std::malloc(too_much), nullptr);
  EXPECT_EQ(errno, ENOMEM);
  EXPECT_EQ(std::calloc(too_much, 64), nullptr);
  EXPECT_EQ(posix_memalign(&untouched, 64, too_much), ENOMEM);
  EXPECT_EQ(posix_memalign(&untouched, 3, large), EINVAL);
  EXPECT_EQ(untouched, &other);
}

TEST(Host, SurvivesAFreeThatItDoesNotSee) {
  const auto work = [] {
    mallopt(M_MMAP_MAX, 0);  // so that small blocks take the place of the large one
    void* const lost = std::malloc(MiB);
    __libc_free(lost);
    std::vector<void*> blocks;
    blocks.reserve(100);
    for (int i = 0; i < 100; ++i) blocks.push_back(memalign(128, 100'000));
    for (void* block : blocks) std::free(block);
    return malloc_usable_size(std::malloc(MiB)) >= MiB;
  };
  EXPECT_ALONE(work);
}

TEST(Host, StopsADoubleFree) {
  if (!is_pooled()) GTEST_SKIP();
  void (*const volatile release)(void*) = std::free;
  void* const memory = std::malloc(MiB);
  release(memory);
  EXPECT_DEATH(release(memory), "freed a block of 1.00 MiB twice");
}

TEST(Host, FitsWhereTheProgramFits) {
  const auto work = [] {
    use(large);
    std::ifstream status("/proc/self/statm");
    std::size_t pages = 0;
    status >> pages;
    const std::size_t idle = is_pooled() ? large : 0;
    const rlimit limit{pages * getpagesize() - idle + 60 * MiB, RLIM_INFINITY};
    setrlimit(RLIMIT_AS, &limit);
    // Small blocks up to the very limit, and then a large one must still be freed.
    void* const held = std::malloc(10 * MiB);
    std::size_t bytes = 0;
    for (std::size_t size = 65536; size >= 8; size /= 2)
      while (static_cast<volatile void*>(std::malloc(size)) != nullptr) bytes += size;
    std::free(held);
    _exit(bytes > 45 * MiB && std::malloc(9 * MiB) != nullptr ? 0 : 1);
    return false;
  };
  EXPECT_ALONE(work);
}

TEST(Host, GivesWayWhenTheProgramGrowsBySmallBlocks) {
  const auto work = [] {
    use(100 * MiB);
    for (std::size_t bytes = 0; bytes < 100 * MiB; bytes += 65536) touched(std::malloc(65536), 65536);
    return autopool::resident_bytes() < 130 * MiB;
  };
  EXPECT_ALONE(work);
}

TEST(Host, ServesThreadsAndForks) {
  std::atomic<bool> is_done = false;
  const auto work = [&](char seed) {
    thread_local const std::vector<char> freed_at_thread_exit(MiB);
    std::mt19937 random(seed);
    while (!is_done) {
      const std::size_t bytes = std::size_t{32768} << random() % 5;
      char* const memory = touched(std::malloc(bytes), bytes, seed);
      std::this_thread::yield();
      EXPECT_EQ(memory[4096], seed);
      std::free(memory);
    }
  };
  const std::jthread a(work, 1), b(work, 2);
  for (int i = 0; i < 50; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);
      use(MiB / 2);
      _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  is_done = true;
}

TEST(Host, LeavesDlsymAsItIs) {
  // RTLD_NEXT starts after the caller, which here is the program, and not after autopool's library.
  EXPECT_EQ(dlsym(RTLD_NEXT, autopool::set_call_hook_name), reinterpret_cast<void*>(find_set_call_hook()));
  for (void* handle : {static_cast<void*>(RTLD_DEFAULT), RTLD_NEXT, dlopen(nullptr, RTLD_NOW)}) {
    for (const char* name : {"hipMalloc", "cuMemAlloc_v2", "no_such_symbol"}) {
      EXPECT_EQ(dlsym(handle, name), nullptr) << name;
      EXPECT_NE(dlerror(), nullptr) << name;
    }
  }
}

TEST(Host, TellsTheProfiler) {
  if (find_set_call_hook() == nullptr) GTEST_SKIP();
  use(3 * MiB);
  const auto events = events_of([] {
    use(100);
    use(3 * MiB);
    std::free(touched(std::realloc(touched(std::calloc(MiB, 1), 1), 2 * MiB), 1));
  });
  const std::string cached = is_pooled() ? " cached" : "";
  EXPECT_EQ(events,
            (std::vector<std::string>{"malloc Host 3145728" + cached, "free Host 3145728 free" + cached,
                                      "calloc Host 1048576", "realloc Host 1048576 free",
                                      "realloc Host 2097152", "free Host 2097152 free"}));
}

TEST(Host, PoisonsUnderCheck) {
  if (!is_set("STIVA_CHECK")) GTEST_SKIP();
  for (int step = 0; step < 2; ++step) {
    auto* const values = static_cast<volatile double*>(std::malloc(MiB));
    EXPECT_TRUE(std::isnan(values[0]) && std::isnan(values[MiB / 8 - 1]));
    values[0] = 0;
    values[MiB / 8 - 1] = 0;
    std::free(const_cast<double*>(values));
  }
}

TEST(HostMemory, IsTheLeastThatTheMachineAndItsGroupsLeave) {
  const std::filesystem::path root = testing::TempDir() + "stiva-host-memory-" + std::to_string(getpid());
  const auto write = [&](const std::string& path, const std::string& text) {
    create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  };
  write("proc/meminfo", "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(autopool::available_host_bytes(root), 8000U << 10);

  write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "5000\n");
  write("sys/fs/cgroup/job/memory.current", "3000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 500\n");
  EXPECT_EQ(autopool::available_host_bytes(root), 2500U);

  write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1000\n");
  write("sys/fs/cgroup/memory/old/memory.usage_in_bytes", "1200\n");
  EXPECT_EQ(autopool::available_host_bytes(root), 0U);
  remove_all(root);
}

}  // namespace
}  // namespace stiva::test
