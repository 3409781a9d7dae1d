// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/queue.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

#include "profiler/plugin/names.hpp"

namespace stiva::profiler {

void EventQueue::push(Event event) {
  std::size_t size = sizeof(event);
  for (std::string_view* text : event.texts()) {
    *text = shortened(*text);
    size += text->size();
  }
  const std::scoped_lock lock(writers_);
  event.time = now();
  const std::uint64_t begin = head_.load(std::memory_order_relaxed);
  while (begin + size - tail_.load(std::memory_order_acquire) > capacity) {
    if (!is_open()) return;
    wake();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  std::uint64_t end = begin;
  write(end, {reinterpret_cast<const char*>(&event), sizeof(event)});
  for (const std::string_view* text : event.texts()) write(end, *text);
  head_.store(end, std::memory_order_release);
  if (begin / (capacity / 2) != end / (capacity / 2)) wake();
}

Event EventQueue::pop() {
  std::uint64_t position = tail_.load(std::memory_order_relaxed);
  Event event;
  read(position, reinterpret_cast<char*>(&event), sizeof(event));
  texts_.resize(event.texts().size() * max_name_bytes);
  char* next = texts_.data();
  for (std::string_view* text : event.texts()) {
    read(position, next, text->size());
    *text = {next, text->size()};
    next += text->size();
  }
  tail_.store(position, std::memory_order_release);
  return event;
}

void EventQueue::write(std::uint64_t& position, std::string_view bytes) {
  const std::size_t first = bytes.copy(&ring_[position % capacity], capacity - position % capacity);
  bytes.substr(first).copy(ring_.data(), capacity);
  position += bytes.size();
}

void EventQueue::read(std::uint64_t& position, char* bytes, std::size_t size) const {
  const std::size_t first = std::min(size, capacity - position % capacity);
  std::copy_n(ring_.data(), size - first, std::copy_n(&ring_[position % capacity], first, bytes));
  position += size;
}

void EventQueue::wait(std::chrono::milliseconds longest) {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds until = (std::chrono::system_clock::now() + longest).time_since_epoch();
  const timespec deadline{until / 1s, (until % 1s).count()};
  sem_timedwait(&wakeups_, &deadline);
}

}  // namespace stiva::profiler
