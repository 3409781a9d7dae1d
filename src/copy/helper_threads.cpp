// SPDX-License-Identifier: Apache-2.0
#include "copy/helper_threads.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>
#include <vector>

#ifdef __linux__
#include <sched.h>
#endif

#include <stiva/detail/runtime/instance.hpp>

#include "support/immortal.hpp"

namespace stiva::detail::copying {
namespace {

/// With the caller, these copy as fast as the link to a GPU carries.
constexpr int max_helpers = 7;

#ifdef __linux__
/// The cores that any thread of the process may use, since OpenMP may have bound the calling one to a single
/// core.
const cpu_set_t& cores_of_process() {
  static const cpu_set_t all = [] {
    cpu_set_t cores{};
    std::error_code no_proc;
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
      cpu_set_t own{};
      if (sched_getaffinity(std::stoi(thread.path().filename()), sizeof(own), &own) == 0)
        CPU_OR(&cores, &cores, &own);
    }
    return cores;
  }();
  return all;
}

int core_count() { return CPU_COUNT(&cores_of_process()); }
void use_cores_of_process() { sched_setaffinity(0, sizeof(cpu_set_t), &cores_of_process()); }
#else
int core_count() { return static_cast<int>(std::thread::hardware_concurrency()); }
void use_cores_of_process() {}
#endif

class Helpers {
 public:
  enum class State { Asleep, Awake, Ended };

  /// Held by the one copy that is using the threads.
  std::mutex turn;

  Helpers() {
    try {
      while (std::ssize(threads_) < HelperThreads::count()) threads_.emplace_back([this] { help(); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
    }
    at_finalize([this] {
      set(State::Ended);
      for (std::thread& thread : threads_) thread.join();
    });
  }

  void set(State state) {
    {
      const std::lock_guard lock(mutex_);
      state_ = state;
    }
    if (state != State::Asleep) changed_.notify_all();
  }

  /// The caller takes tasks too, so it never waits for a helper that has yet to get a core.
  void run(std::int64_t tasks, TaskRef task) {
    task_ = task;
    unfinished_ = tasks;
    unclaimed_ = tasks;
    while (unfinished_ > 0) take_task();
  }

 private:
  void help() {
    use_cores_of_process();
    while (state_ != State::Ended) {
      while (state_ == State::Awake) take_task();
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return state_ != State::Asleep; });
    }
  }

  void take_task() {
    std::int64_t left = unclaimed_;
    if (left == 0) return std::this_thread::yield();
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) return;
    task_(left - 1);
    --unfinished_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<State> state_ = State::Asleep;
  TaskRef task_{};
  std::atomic<std::int64_t> unclaimed_ = 0, unfinished_ = 0;
  std::vector<std::thread> threads_;
};

Helpers& helpers() {
  static Immortal<Helpers> all;
  return *all;
}

}  // namespace

int HelperThreads::count() { return std::clamp(core_count() - 1, 0, max_helpers); }

HelperThreads::HelperThreads(bool wanted) {
  if (wanted && count() > 0) turn_ = std::unique_lock(helpers().turn, std::try_to_lock);
  if (turn_) helpers().set(Helpers::State::Awake);
}

HelperThreads::~HelperThreads() {
  if (turn_) helpers().set(Helpers::State::Asleep);
}

void HelperThreads::run(std::int64_t tasks, TaskRef task) const {
  if (turn_) return helpers().run(tasks, task);
  for (std::int64_t index = 0; index < tasks; ++index) task(index);
}

}  // namespace stiva::detail::copying
