// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/stream.hpp>
#include <stiva/detail/pool/borrower.hpp>

// Stiva's lifetime, and handles that keep an instance no longer than that.
namespace stiva::detail {

/// Starts Stiva at its first use. Throws MisuseError before Kokkos::initialize and after Kokkos::finalize,
/// and std::invalid_argument for a setting that cannot be read.
STIVA_API void require_running();

/// Whether require_running() would not throw MisuseError.
STIVA_API bool can_run() noexcept;

/// Runs `action` in Kokkos::finalize, after the borrowers were cleared; the last one given runs first.
/// Thread-safe.
STIVA_API void at_finalize(std::function<void()> action);

/// Names the function that Kokkos::finalize calls under STIVA_REPORT, before anything is given back.
STIVA_API void set_final_report(void (*report)()) noexcept;

/// Makes dlclose leave the library that holds `address` in place, because finalize will call into it.
STIVA_API void keep_loaded(const void* address) noexcept;

/// Each back end's default instance, kept until finalize: making one may allocate, and copying one writes a
/// counter that all threads share. Calls require_running().
STIVA_API const Backends& default_instances();

template <class Exec>
const Exec& default_instance_of() {
  return std::get<backend_index<Exec>()>(default_instances());
}

inline const DeviceExec& default_instance() { return default_instance_of<DeviceExec>(); }

/// Opens a Borrower, BufferState or KeptStream for `exec`, which the caller owns.
template <class State, class Exec>
inline State& open_on(const Exec& exec) {
  const Exec& usual = default_instance_of<Exec>();
  auto& state = pool::open<State>();
  if (exec == usual)
    state.template set_stream<StreamOf<Exec>>(&usual);
  else
    state.template set_stream<StreamOf<Exec>>(exec);
  if constexpr (is_synchronous<Exec>) state.identify_as_synchronous();
  return state;
}

/// The instance of a state that was opened for an Exec. Throws MisuseError after finalize.
template <class Exec>
const Exec& instance_of(const pool::StreamHolder& state) {
  return static_cast<const InstanceStream<Exec>&>(state.stream()).exec();
}

/// A counted handle on a BufferState or KeptStream. Like a View, it can be copied in a kernel, where it
/// counts nothing.
template <class State>
class SharedState {
 public:
  SharedState() = default;
  explicit SharedState(State& opened) : state_(&opened) {}
  KOKKOS_FUNCTION SharedState(const SharedState& other) noexcept : state_(other.state_) {
    KOKKOS_IF_ON_HOST((if (state_ != nullptr) state_->share();))
  }
  KOKKOS_FUNCTION SharedState(SharedState&& other) noexcept : state_(other.state_) { other.state_ = nullptr; }
  KOKKOS_FUNCTION SharedState& operator=(SharedState other) noexcept {
    Kokkos::kokkos_swap(state_, other.state_);
    return *this;
  }
  KOKKOS_FUNCTION ~SharedState() {
    KOKKOS_IF_ON_HOST((if (state_ != nullptr && state_->unshare()) pool::recycle(*state_);))
  }

  /// Null for a default-constructed or moved-from handle.
  KOKKOS_FUNCTION State* get() const { return state_; }
  State* operator->() const { return state_; }

 private:
  State* state_ = nullptr;
};

/// A share in a buffer's loan.
using BufferRef = SharedState<pool::BufferState>;

/// Keeps an instance until the last copy ends or Kokkos is finalized, whichever comes first.
template <class Exec>
class KeptInstance : public SharedState<pool::KeptStream> {
 public:
  KeptInstance() = default;
  explicit KeptInstance(const Exec& exec) : SharedState(open_on<pool::KeptStream>(exec)) {}

  /// False after a move, and after finalize.
  bool is_open() const { return get() != nullptr && !get()->is_closed(); }
  const Exec& exec() const { return instance_of<Exec>(opened()); }
  const pool::Stream& stream() const { return opened().stream(); }

 private:
  const pool::KeptStream& opened() const {
    if (get() == nullptr) throw MisuseError("stiva: an object was used after it was moved from");
    return *get();
  }
};

}  // namespace stiva::detail
