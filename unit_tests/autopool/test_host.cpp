// SPDX-License-Identifier: Apache-2.0
// The host side, over the C++ library's own operator new. test_autopool_memory.py has the bounds on memory.
#include <array>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <functional>

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <stiva/autopool.hpp>

#include "autopool/host_memory.hpp"
#include "support.hpp"

namespace stiva::test {
namespace {

/// Above the most that glibc keeps by itself.
constexpr std::size_t large = 40 * MiB;
constexpr std::align_val_t line{64};

bool holds(const void* memory, char value) {
  return static_cast<const volatile char*>(memory)[8192] == value;
}

TEST(Host, ReusesViewsWhicheverDeleteEndsThem) {
  const std::array<std::function<void(void*)>, 3> deletes{
      give_view, [](void* memory) { operator delete(memory, line); },
      [](void* memory) { operator delete(memory, large, line); }};
  for (const auto& end : deletes) {
    end(touched(take_view(large), large, 'a'));
    char* const again = take_view(large);
    EXPECT_EQ(holds(again, 'a'), is_pooled());
    give_view(touched(again, large, 'b'));
  }
}

TEST(Host, KeepsThePagesOfAViewThatGrows) {
  const auto work = [] {
    use_view(large, 'a');
    for (const std::size_t bytes : {large * 3 / 2, large * 2, large * 2}) {
      char* const memory = take_view(bytes);
      if (holds(memory, 'a') != is_pooled()) return false;
      give_view(touched(memory, bytes, 'a'));
    }
    return trim_autopool() / MiB == (is_pooled() ? 2 * large / MiB : 0);
  };
  EXPECT_ALONE(work);
}

TEST(Host, KeepsEveryAlignment) {
  for (std::size_t bytes = 32; bytes <= 65536; bytes *= 2) {
    void* const memory = operator new(MiB, std::align_val_t{bytes}, std::nothrow);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory) % bytes, 0U);
    operator delete(touched(memory, MiB), std::align_val_t{bytes});
  }
}

// Programs do end such memory with free, or with a delete that has no alignment.
TEST(Host, LeavesOtherFormsToMalloc) {
  void (*const volatile release)(void*) = std::free;
  use_view(large, 'a');
  for (void* memory :
       {std::malloc(large),
        std::aligned_alloc(64, large), operator new(large), operator new(large, line),
                                                            operator new[](large, line),
                                                            operator new[](large, line, std::nothrow)}) {
    EXPECT_FALSE(holds(memory, 'a'));
    EXPECT_GE(malloc_usable_size(memory), large);
    release(memory);
  }
}

TEST(Host, ReturnsSmallViewsToMalloc) {
  std::vector<char*> small(10'000);  // at every offset in a page
  const std::size_t before = process_size("VmSize");
  for (int round = 0; round < 20; ++round) {
    for (char*& memory : small) memory = touched(take_view(100), 100);
    for (char* memory : small) give_view(memory);
  }
  give_view(nullptr);
  EXPECT_LT(process_size("VmSize"), before + 8 * MiB);
}

TEST(Host, KeepsErrnoInAFree) {
  char* const memory = take_view(MiB);
  errno = EDOM;
  give_view(memory);
  EXPECT_EQ(errno, EDOM);
}

TEST(Host, FailsAsOperatorNewDoes) {
  static int calls = 0;
  for (const volatile std::size_t too_much : {SIZE_MAX / 16, SIZE_MAX / 2}) {
    calls = 0;
    std::set_new_handler([] {
      if (++calls == 2) std::set_new_handler(nullptr);
    });
    EXPECT_EQ(take_view(too_much), nullptr);
    EXPECT_EQ(calls, 2);
    EXPECT_THROW(operator delete(operator new(too_much, line), line), std::bad_alloc);
  }
}

TEST(Host, StopsADoubleFree) {
  if (!is_pooled()) GTEST_SKIP();
  void (*const volatile release)(void*) = give_view;
  const auto work = [&] {
    void* const own = take_view(MiB);
    release(own);
    release(own);
  };
  EXPECT_DEATH(work(), "freed a block of 1.00 MiB twice");
}

/// True if a child reads what the parent wrote.
bool reaches_a_child(const char* memory, std::size_t bytes, char value) {
  const pid_t child = fork();
  if (child == 0) {
    for (std::size_t offset = 0; offset < bytes; offset += 4096)
      if (memory[offset] != value) _exit(1);
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

// An RDMA library may leave MADV_DONTFORK on memory that it has registered.
TEST(Host, LendsOrdinaryMemoryWhateverTheLastUserDid) {
  const std::array<int (*)(void*, std::size_t), 5> changes{
      [](void* at, std::size_t bytes) { return madvise(at, bytes, MADV_DONTFORK); },
      [](void* at, std::size_t bytes) { return mprotect(at, bytes, PROT_READ); },
      [](void* at, std::size_t) { return mprotect(at, getpagesize(), PROT_NONE); },
      [](void* at, std::size_t) { return mlock(at, getpagesize()); },
      [](void* at, std::size_t bytes) {
        return mmap(at, bytes, PROT_NONE, MAP_FIXED | MAP_SHARED | MAP_ANONYMOUS, -1, 0) == at ? 0 : -1;
      }};
  const auto work = [&] {
    const std::size_t page = getpagesize();
    for (const auto change : changes) {
      // Every page, even those that it shares; then one in the middle, and the last.
      const std::size_t outer = change == changes[0] ? 0 : page;
      for (const std::size_t start : {outer, large / 2, large}) {
        char* const first = touched(take_view(large), large);
        char* const base = first - reinterpret_cast<std::uintptr_t>(first) % page;
        if (change(base + start, start == outer ? large + page - outer : page) != 0) return false;
        give_view(first);
        char* const second = touched(take_view(large), large, 'c');
        second[large - 1] = 'c';
        if (!reaches_a_child(second, large, 'c') || process_size("VmLck") != 0) return false;
        give_view(second);
      }
    }
    return true;
  };
  EXPECT_ALONE(work);
}

TEST(Host, ReusesABlockWhoseChangesWereUndone) {
  char* const memory = touched(take_view(large), large, 'd');
  char* const page = memory + MiB - reinterpret_cast<std::uintptr_t>(memory) % getpagesize();
  ASSERT_EQ(madvise(page, MiB, MADV_DONTFORK), 0);
  ASSERT_EQ(madvise(page, MiB, MADV_DOFORK), 0);
  give_view(memory);
  char* const again = take_view(large);
  EXPECT_EQ(holds(again, 'd'), is_pooled());
  give_view(again);
}

TEST(Host, EmptiesItsCacheOnRequest) {
  const std::array<void (*)(), 2> requests{[] { malloc_trim(0); }, [] { trim_autopool(); }};
  for (const auto request : requests) {
    trim_autopool();
    const std::size_t resident = process_size("VmRSS"), mapped = process_size("VmSize");
    std::array<char*, 8> views{};
    for (char*& view : views) view = touched(take_view(64 * MiB), 64 * MiB);
    for (char* view : views) give_view(view);
    EXPECT_EQ(process_size("VmRSS") > resident + 128 * MiB, is_pooled());
    request();
    EXPECT_LT(process_size("VmRSS"), resident + 8 * MiB);
    EXPECT_LT(process_size("VmSize"), mapped + 8 * MiB);
  }
  use_view(MiB);
  EXPECT_EQ(trim_autopool() / MiB, is_pooled() ? 1U : 0U);
}

bool limit_growth(int resource, std::size_t bytes) {
  const rlimit limit{process_size(resource == RLIMIT_AS ? "VmSize" : "VmData") + bytes, RLIM_INFINITY};
  return setrlimit(resource, &limit) == 0;
}

TEST(Host, LeavesMallocItsRoomUnderUlimit) {
  for (const int resource : {RLIMIT_AS, RLIMIT_DATA}) {
    const auto work = [&] {
      if (!limit_growth(resource, 60 * MiB)) return false;
      use_view(large);
      return static_cast<volatile void*>(std::malloc(52 * MiB)) != nullptr;
    };
    EXPECT_ALONE(work);
  }
}

TEST(Host, MakesRoomForViewsAndFreesThemAtTheVeryLimit) {
  const auto work = [] {
    const std::size_t before = process_size("VmSize");
    use_view(large);
    if (!limit_growth(RLIMIT_AS, before + 60 * MiB - process_size("VmSize"))) return false;
    void* const held = take_view(10 * MiB);
    std::size_t bytes = 0;
    for (std::size_t size = 65536; size >= 64; size /= 2)
      while (static_cast<volatile void*>(take_view(size)) != nullptr) bytes += size;
    for (std::size_t size = 256; size >= 8; size -= 8)
      while (static_cast<volatile void*>(std::malloc(size)) != nullptr) bytes += size;
    give_view(held);
    _exit(bytes > 45 * MiB && take_view(9 * MiB) != nullptr ? 0 : 1);
    return false;
  };
  EXPECT_ALONE(work);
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
  use_view(3 * MiB);
  const auto events = events_of([] {
    use_view(100);
    use_view(3 * MiB);
    std::free(touched(std::malloc(MiB), MiB));
    EXPECT_EQ(take_view(std::size_t{1} << 60), nullptr);
  });
  const std::string cached = is_pooled() ? " cached" : "";
  EXPECT_EQ(events, (std::vector<std::string>{"operator new Host 3145728" + cached,
                                              "operator delete Host free" + cached,
                                              "operator new Host 1152921504606846976 failed"}));
}

TEST(Host, PoisonsUnderCheck) {
  if (!is_set("STIVA_CHECK")) GTEST_SKIP();
  for (int step = 0; step < 2; ++step) {
    auto* const values = reinterpret_cast<volatile double*>(take_view(MiB));
    EXPECT_TRUE(std::isnan(values[0]) && std::isnan(values[MiB / 8 - 1]));
    values[0] = 0;
    values[MiB / 8 - 1] = 0;
    give_view(const_cast<double*>(values));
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
