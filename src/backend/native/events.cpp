// SPDX-License-Identifier: Apache-2.0
#include "backend/native/events.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "support/immortal.hpp"

namespace stiva::detail::gpu {
namespace {

using Event = STIVA_GPU(Event_t);

/// Creating an event costs several times as much as recording one.
class EventStore {
 public:
  /// Null if the driver has none.
  Event get(int device) {
    const std::lock_guard lock(mutex_);
    std::vector<Event>& spare = spare_[device];
    Event event = nullptr;
    if (!spare.empty()) {
      event = spare.back();
      spare.pop_back();
    } else if (const OnDevice current(device);
               succeeded(STIVA_GPU(EventCreateWithFlags)(&event, STIVA_GPU(EventDisableTiming)))) {
      all_.push_back(event);
    }
    return event;
  }

  void put(int device, Event event) {
    const std::lock_guard lock(mutex_);
    if (!is_closed_) spare_[device].push_back(event);
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (const Event event : all_) succeeded(STIVA_GPU(EventDestroy)(event));
  }
  bool is_closed() const { return is_closed_; }

 private:
  std::mutex mutex_;
  std::map<int, std::vector<Event>> spare_;
  std::vector<Event> all_;
  std::atomic<bool> is_closed_ = false;
};

EventStore& event_store() {
  static Immortal<EventStore> store;
  return *store;
}

/// A query must not leave its "not yet" behind as the thread's last error, nor clear a real one.
bool is_pending(Error answer) {
  if (answer != STIVA_GPU(ErrorNotReady)) return false;
  if (STIVA_GPU(PeekAtLastError)() == answer) succeeded(answer);
  return true;
}

class EventMark final : public pool::Mark {
 public:
  EventMark(int device, Event event) : device_(device), event_(event) {}
  EventMark(const EventMark&) = delete;
  // A stream that waits for the event keeps waiting for this record of it, whatever is recorded next.
  ~EventMark() override { event_store().put(device_, event_); }

  bool ready() const override {
    if (event_store().is_closed()) return true;
    const BesideCapture allowed(device_);
    const Error answer = STIVA_GPU(EventQuery)(event_);
    if (is_pending(answer)) return false;
    require_success(answer, "ask an event");
    return true;
  }

  void wait() const override {
    if (event_store().is_closed()) return;
    const BesideCapture allowed(device_);
    require_success(STIVA_GPU(EventSynchronize)(event_), "wait for an event");
  }

  Event event() const { return event_; }

 private:
  int device_;
  Event event_;
};

}  // namespace

// On a capturing stream a query would break the capture, and a recorded event would belong to its graph.

bool is_idle(const Queue& queue) {
  if (is_capturing(queue)) return false;
  const BesideCapture allowed(queue.device);
  const Error answer = STIVA_GPU(StreamQuery)(queue.stream);
  return !is_pending(answer) && answer == STIVA_GPU(Success);
}

std::shared_ptr<pool::Mark> mark(const Queue& queue) {
  if (is_capturing(queue)) return nullptr;
  const Event event = event_store().get(queue.device);
  if (event == nullptr) return nullptr;
  auto point = std::make_shared<EventMark>(queue.device, event);
  return succeeded(STIVA_GPU(EventRecord)(event, queue.stream)) ? point : nullptr;
}

void wait_for(const Queue& queue, const pool::Mark& point) {
  attach_thread(queue.device);
  // No other stream of this build makes marks.
  require_success(STIVA_GPU(StreamWaitEvent)(queue.stream, static_cast<const EventMark&>(point).event(), 0),
                  "make a stream wait for an event");
}

void destroy_events() { event_store().close(); }

}  // namespace stiva::detail::gpu
