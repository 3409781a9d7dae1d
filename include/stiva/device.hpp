// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/runtime/queues.hpp>
#include <stiva/device_types.hpp>

namespace stiva {
namespace detail {

template <class Exec, class ViewOrPointer>
void check_argument(const Exec& exec, std::string_view caller, const ViewOrPointer& argument) {
  if constexpr (AnyView<ViewOrPointer>) {
    if (argument.size() != 0) check_pointer(exec, caller, argument.data(), argument.label());
  } else {
    static_assert(std::is_convertible_v<ViewOrPointer, const void*>,
                  "stiva::check_accessible: give Views or pointers");
    check_pointer(exec, caller, argument, "");
  }
}

}  // namespace detail

/// What the device driver says of the memory behind a pointer. Unknown on SYCL and the portable path, and
/// Unregistered in a build with no device.
inline MemoryKind memory_kind(const void* pointer) {
  return pointer == nullptr ? MemoryKind::Unregistered : detail::backend::memory_kind(pointer);
}

/// Whether work on `exec` can read and write through the pointer. No for a null pointer. Unknown on SYCL and
/// the portable path, for another device's memory if peer access is possible, and for pinned memory that is
/// mapped at another address.
template <class Exec>
  requires Kokkos::is_execution_space_v<Exec>
Accessibility accessibility(const Exec& exec, const void* pointer) {
  return detail::accessibility_of(exec, pointer);
}

/// Throws std::invalid_argument if `exec` surely cannot reach one of the Views or pointers. Empty Views and
/// null pointers pass.
template <class Exec, class... Views>
void check_accessible([[maybe_unused]] const Exec& exec, const Views&... views) {
  (detail::check_argument(exec, "stiva::check_accessible", views), ...);
}

/// An instance on a stream of its own, on the device that Kokkos uses. When the queue ends its work goes on,
/// and a later queue of that priority reuses the stream, with no allocation or fence. It may end after
/// Kokkos::finalize.
///
/// On CUDA and HIP the stream is non-blocking. On SYCL and the portable path the instance comes from
/// `partition_space`, and on a host back end it is the default one; those ignore the priority.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Queue {
  static constexpr bool has_stream = detail::is_device<Exec>;

 public:
  using execution_space = Exec;  ///< of exec()

  ///@{
  /// Takes a stream of that priority. Throws MisuseError unless Kokkos is running.
  Queue() : Queue(Priority::Default) {}
  explicit Queue(Priority priority) : priority_(priority) {
    detail::require_running();
    if constexpr (has_stream)
      instance_ = detail::take_stream(priority);
    else
      instance_ = detail::KeptInstance<Exec>(Exec());
  }
  ///@}

  ///@{
  /// A move hands the stream over.
  Queue(Queue&&) noexcept = default;
  Queue& operator=(Queue&& other) noexcept {
    Queue taken(std::move(other));
    std::swap(instance_, taken.instance_);
    std::swap(priority_, taken.priority_);
    return *this;
  }
  ///@}
  ~Queue() {
    if constexpr (has_stream) detail::recycle_stream(std::move(instance_), priority_);
  }

  /// Throws MisuseError after a move, and after finalize.
  const Exec& exec() const { return instance_.exec(); }
  /// The priority that it was made with, even where the back end ignores it.
  Priority priority() const { return priority_; }

 private:
  detail::KeptInstance<Exec> instance_;
  Priority priority_;
};

/// The point after the work that is queued on an instance so far. Copies share it, any thread may use one,
/// and it may outlive Kokkos::finalize. Using it does not disturb another stream's graph capture.
class Event {
 public:
  /// An event that is ready.
  Event() = default;

  /// Throws MisuseError on a stream that is capturing a graph.
  template <class Exec>
    requires Kokkos::is_execution_space_v<Exec>
  explicit Event([[maybe_unused]] const Exec& exec) {
    if constexpr (!detail::is_synchronous<Exec>) {
      detail::require_running();
      mark_ = detail::StreamOf<Exec>(exec).mark();
      is_recorded_ = mark_ != nullptr;
      if (is_recorded_) return;
      if (detail::is_capturing(exec)) throw MisuseError("stiva::Event: the stream is capturing a graph");
      mark_ = std::make_shared<detail::WholeStream<Exec>>(exec);
    }
  }

  /// Whether the work before the event has finished. Throws std::runtime_error after a kernel has faulted.
  /// Does not block, except on the portable path of a device, where it is wait().
  bool ready() const { return mark_ == nullptr || mark_->ready(); }

  /// Blocks until the work before the event has finished. The portable path fences the instance, and so waits
  /// for later work too. Throws as ready() does.
  void wait() const {
    if (mark_ != nullptr) mark_->wait();
  }

  /// Makes the work that `other` gets from now on wait for this event. The host waits instead if `other` is a
  /// host instance, and on the portable path.
  template <class Exec>
  void wait_on(const Exec& other) const {
    if (is_recorded_ && mark_ != nullptr)
      detail::StreamOf<Exec>(other).wait_for(*mark_);
    else
      wait();
  }

 private:
  std::shared_ptr<pool::Mark> mark_;
  bool is_recorded_ = false;  // the mark is the back end's own event, for which a stream can wait
};

/// The devices that this process can use; in a build with none, the host. Only the one that Kokkos uses has
/// its free bytes, because asking another would take memory on it. SYCL and the portable path list no other.
inline std::vector<DeviceInfo> devices() { return detail::backend::devices(detail::default_instance()); }

/// The instance's device, or the host. Blocks that Stiva holds idle do not count as free.
template <class Exec>
  requires Kokkos::is_execution_space_v<Exec>
DeviceInfo device_info([[maybe_unused]] const Exec& exec) {
  if constexpr (detail::is_device<Exec>)
    return detail::backend::device_info(exec);
  else
    return detail::backend::host_info();
}

/// Moves a View's managed memory to where `exec` runs, ordered on it. A hint: for other memory, and on SYCL
/// and the portable path, it does nothing.
template <class Exec, class View>
  requires Kokkos::is_execution_space_v<Exec>
void prefetch([[maybe_unused]] const Exec& exec, const View& view) {
  if constexpr (detail::is_device<Exec>)
    detail::backend::prefetch(exec, view.data(), detail::bytes_spanned(detail::array_of(view)));
  else
    detail::backend::prefetch_to_host(view.data(), detail::bytes_spanned(detail::array_of(view)));
}

/// Says how a View's managed memory will be used; a hint, like prefetch. It replaces earlier advice and stays
/// with the pages, so give Advice::Default before pooled memory is released.
template <class View>
void advise(const View& view, Advice advice) {
  detail::backend::advise(view.data(), detail::bytes_spanned(detail::array_of(view)), advice);
}

}  // namespace stiva

#define STIVA_DETAIL_QUOTE(text) #text
#define STIVA_DETAIL_QUOTE_VALUE(macro) STIVA_DETAIL_QUOTE(macro)

/// check_accessible for one View or pointer, under STIVA_CHECK alone; otherwise it evaluates nothing. Its
/// message has the file, the line and the expression.
#define STIVA_CHECK_ACCESSIBLE(exec, ...)                                                              \
  (::stiva::detail::settings().check                                                                   \
       ? ::stiva::detail::check_argument(                                                              \
             (exec), __FILE__ ":" STIVA_DETAIL_QUOTE_VALUE(__LINE__) ": " #__VA_ARGS__, (__VA_ARGS__)) \
       : void())
