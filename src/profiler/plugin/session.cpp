// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/session.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <system_error>

#include <poll.h>
#include <unistd.h>

#include "profiler/plugin/recorder.hpp"

namespace stiva::profiler {
namespace {

constexpr Nanoseconds second = 1'000'000'000;

/// When a checkpoint is due.
class Schedule {
 public:
  bool is_due(const Recorder& recorder, Nanoseconds now) const {
    // The kernel ends a program that has taken too much host memory with SIGKILL, which cannot be caught.
    const bool has_grown = recorder.peak_held() - held_ > held_ / 4 + (Bytes{64} << 20);
    const bool is_first_failure = recorder.has_failure() && !has_failure_;
    return now >= next_ || has_grown || is_first_failure;
  }

  /// Ever rarer in a long run, for the sake of a file system that thousands of ranks share.
  void note_written(const Recorder& recorder, Nanoseconds now, Nanoseconds duration) {
    next_ = now + std::max(std::clamp(now / 10, second, 60 * second), 100 * duration);
    held_ = recorder.peak_held();
    has_failure_ = recorder.has_failure();
  }

 private:
  Nanoseconds next_ = second;
  Bytes held_ = 0;
  bool has_failure_ = false;
};

void drain(EventQueue& queue, Recorder& recorder) {
  queue.drain([&](const Event& event) { recorder.add(event); });
}

/// The program would wait for a full queue, so events are taken meanwhile.
bool add_new_symbols(EventQueue& queue, Recorder& recorder, Profile& profile) {
  if (!recorder.stacks().has_unresolved()) return false;
  recorder.stacks().resolve([&] { drain(queue, recorder); });
  recorder.stacks().describe(profile);
  return true;
}

}  // namespace

Session::Session(std::optional<Watch> watch) : watch_(watch) {
  const auto run = [](void* self) -> void* {
    Session& session = *static_cast<Session*>(self);
    try {
      session.record();
    } catch (const std::exception& error) {  // the figures would be wrong, so the last checkpoint stays
      std::fprintf(stderr, "stiva: warning: the profiler gave up: %s\n", error.what());
    }
    session.queue_.close();
    return nullptr;
  };
  // The thread inherits this mask, so that the program's signals go to the program's threads.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&thread_, nullptr, run, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

void Session::finish(Ending how) {
  Ending running = Ending::Running;
  if (!queue_.is_open() || !ending_.compare_exchange_strong(running, how)) return;
  queue_.wake();
  pthread_join(thread_, nullptr);
}

void Session::save_crash(int signal, const char* message) {
  if (!queue_.is_open() || is_own_thread()) return;
  if (signal == SIGABRT && has_message_) return;  // std::terminate's own
  if (message == nullptr) {
    signal_ = signal;
  } else if (!is_message_claimed_.test_and_set()) {
    std::string_view(message).copy(message_.data(), message_.size() - 1);
    has_message_ = true;
  }
  const Count crash = ++crashes_;
  queue_.wake();
  // Counting pauses, and not time, leaves the recording thread its turns on a busy machine too.
  constexpr int crash_pause_ms = 2, pauses_to_begin = 400, pauses_to_write = 10'000;
  for (int pauses = 0, idle = 0; pauses < pauses_to_write && crashes_saved_ < crash && queue_.is_open();
       ++pauses) {
    poll(nullptr, 0, crash_pause_ms);
    if (is_writing_ || ++idle < pauses_to_begin) continue;
    constexpr std::string_view warning =
        "stiva: warning: the heap is locked, so the profile is the last checkpoint\n";
    static_cast<void>(write(STDERR_FILENO, warning.data(), warning.size()) < 0);
    if (signal == SIGABRT) queue_.close();  // it stays locked, so a handler that exits must not wait either
    return;
  }
}

void Session::record() {
  const auto recorder = std::make_unique<Recorder>();
  for (Schedule schedule;; queue_.wait(std::chrono::milliseconds(250))) {
    // Read before the events, so that all that came before a request is in its profile.
    const Ending ending = ending_;
    const Count crashes = crashes_;
    drain(queue_, *recorder);
    End end{ending, static_cast<Count>(signal_.load()), has_message_ ? message_.data() : ""};

    if (ending != Ending::Running) {
      queue_.close();
      return write_last(*recorder, end);
    }
    if (crashes > crashes_saved_) {
      end.how = has_message_ ? Ending::Exception : Ending::Signal;
      write_last(*recorder, end);
      crashes_saved_ = crashes;
      schedule.note_written(*recorder, queue_.now(), 0);
    } else if (destination_.is_replaceable() && schedule.is_due(*recorder, queue_.now())) {
      const Nanoseconds begin = queue_.now();
      Profile profile = snapshot(*recorder, end);
      destination_.write(profile);
      schedule.note_written(*recorder, begin, queue_.now() - begin);
      if (add_new_symbols(queue_, *recorder, profile)) destination_.write(profile);
    }
    is_writing_ = false;
  }
}

/// Symbols can take longer than a launcher waits before it sends SIGKILL, so the figures go first.
void Session::write_last(Recorder& recorder, const End& end) {
  Profile profile = snapshot(recorder, end);
  if (recorder.stacks().has_unresolved() && destination_.is_replaceable()) destination_.write(profile);
  add_new_symbols(queue_, recorder, profile);
  if (destination_.write(profile)) destination_.announce(end);
}

Profile Session::snapshot(const Recorder& recorder, const End& end) {
  // With one heap for all threads, as under MALLOC_ARENA_MAX=1, a thread that crashed in malloc holds its
  // lock. This call then blocks before save_crash is told to wait for the file.
  void* volatile probe = std::malloc(4096);
  std::free(probe);
  is_writing_ = true;

  Profile profile = recorder.snapshot(queue_.now());
  profile.end = end;
  profile.watch = watch_;
  if (profile.watch) profile.watch->paging = paging_.read(recorder.has_fresh_pages());
  return profile;
}

}  // namespace stiva::profiler
