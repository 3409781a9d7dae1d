// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/memory/ownership.hpp>

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/support/settings.hpp>

#include "support/immortal.hpp"
#include "support/spin_mutex.hpp"

namespace stiva::detail {

namespace {

/// An instance on the same device that never has work, and that lasts until finalize. Memory that is borrowed
/// on it, and released after a fence, is ready for any stream.
const DeviceExec& idle_instance_beside(const DeviceExec& exec) {
  static Immortal<std::mutex> mutex;
  static Immortal<std::map<int, KeptInstance<DeviceExec>>> by_device;
  require_running();
  const int device = DeviceStream(&exec).device();
  const std::lock_guard lock(*mutex);
  KeptInstance<DeviceExec>& kept = (*by_device)[device];
  if (!kept.is_open()) kept = KeptInstance<DeviceExec>(backend::create_instance(exec, Priority::Default));
  return kept.exec();
}

}  // namespace

BufferLoan take_for_any_instance(const DeviceExec& beside, const std::shared_ptr<pool::MemoryPool>& from,
                                 pool::MemoryResource& resource, const pool::Request& request) {
  BufferRef state(resource.is_stream_ordered() ? open_on<pool::BufferState>(idle_instance_beside(beside))
                                               : open_on<pool::BufferState>(default_instance_of<HostExec>()));
  state->set_pool(from);
  void* const memory = state->take_buffer(resource, request);
  // STIVA_CHECK's poison and the driver's pool are the only work that a loan queues.
  if (settings().check || settings().allocator == Allocator::Async) state->stream().wait();
  return {std::move(state), memory};
}

/// The live owners, for finalize. Threads are spread over several lists, so that few of them share a mutex.
struct alignas(64) Ownership::List {
  SpinMutex mutex;
  Ownership* first = nullptr;
};

Ownership::List& Ownership::list_of_this_thread() {
  static std::array<List, 64> lists;
  static std::atomic<std::size_t> threads = 0;
  thread_local List* mine = nullptr;
  if (mine != nullptr) return *mine;

  [[maybe_unused]] static const bool is_hooked = [] {
    at_finalize([] {
      for (const List& list : lists)
        for (Ownership* left = list.first; left != nullptr; left = left->next_) left->keep_for_ever_(*left);
    });
    return true;
  }();
  return *(mine = &lists[threads++ % lists.size()]);
}

Ownership::Ownership(BufferRef loan, bool fences, void (*keep_for_ever)(Ownership&))
    : loan_(std::move(loan)), fences_(fences), keep_for_ever_(keep_for_ever), list_(&list_of_this_thread()) {
  const std::lock_guard lock(list_->mutex);
  next_ = std::exchange(list_->first, this);
  if (next_ != nullptr) next_->previous_ = this;
}

void Ownership::end() noexcept {
  {
    const std::lock_guard lock(list_->mutex);
    (previous_ != nullptr ? previous_->next_ : list_->first) = next_;
    if (next_ != nullptr) next_->previous_ = previous_;
  }
  if (fences_) Kokkos::fence("stiva::pooled_view");
  loan_ = {};
}

std::string Ownership::label() const { return std::string(loan_->origin().label.text); }

}  // namespace stiva::detail
