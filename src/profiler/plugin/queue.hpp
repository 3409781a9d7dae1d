// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <string>

#include <semaphore.h>

#include "profiler/plugin/event.hpp"

namespace stiva::profiler {

/// Carries events from the program's threads to the recording thread, in the order of their times. Writers do
/// not allocate, so the program's heap is as it would be without the profiler. The reader takes no lock, so
/// it can go on while a writer is held up in a signal handler.
class EventQueue {
 public:
  EventQueue() { sem_init(&wakeups_, 0, 0); }

  Nanoseconds now() const {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start_).count();
  }

  /// Dates the event and copies it. Waits while the queue is full and open.
  void push(Event event);

  /// Calls `visit` for the events that are there now. Their texts last for that call.
  void drain(auto visit) {
    for (const std::uint64_t end = head_.load(std::memory_order_acquire); tail_ < end;) visit(pop());
  }

  /// Returns after wake(), when the queue fills, or after that time.
  void wait(std::chrono::milliseconds longest);
  /// Safe in a signal handler, like close().
  void wake() { sem_post(&wakeups_); }
  void close() { is_open_ = false; }
  bool is_open() const { return is_open_; }

 private:
  static constexpr std::size_t capacity = std::size_t{1} << 20;

  Event pop();
  void write(std::uint64_t& position, std::string_view bytes);
  void read(std::uint64_t& position, char* bytes, std::size_t size) const;

  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_open_ = true;
  std::mutex writers_;
  std::atomic<std::uint64_t> head_ = 0;
  sem_t wakeups_{};
  std::array<char, capacity> ring_{};
  std::atomic<std::uint64_t> tail_ = 0;
  std::string texts_;
};

}  // namespace stiva::profiler
