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

/// Runs `action` in Kokkos::finalize, after the borrowers were cleared; the last one given runs first.
/// Thread-safe.
STIVA_API void at_finalize(std::function<void()> action);

/// Kept until finalize: making one may allocate, and copying one writes a counter that all threads share.
/// Calls require_running().
STIVA_API const Backends& default_instances();

template <class Exec>
const Exec& default_instance_of() {
  return std::get<backend_index<Exec>()>(default_instances());
}

inline const DeviceExec& default_instance() { return default_instance_of<DeviceExec>(); }

[[noreturn]] STIVA_API void throw_lock_owns_nothing(std::string_view what);

/// Opens a borrower for `exec`, which the caller owns.
template <class Exec>
pool::Borrower& open_borrower(const Exec& exec) {
  const Exec& usual = default_instance_of<Exec>();
  pool::Borrower& borrower = pool::Borrower::open();
  if (exec == usual)
    borrower.set_stream<StreamOf<Exec>>(&usual);
  else
    borrower.set_stream<StreamOf<Exec>>(exec);
  return borrower;
}

/// The instance of a borrower that was opened for an Exec. Throws MisuseError after finalize.
template <class Exec>
const Exec& instance_of(const pool::Borrower& borrower) {
  return static_cast<const InstanceStream<Exec>&>(borrower.stream()).exec();
}

/// A counted handle on a borrower. Like a View, it can be copied in a kernel, where it counts nothing.
class BorrowerRef {
 public:
  BorrowerRef() = default;
  explicit BorrowerRef(pool::Borrower& opened) : borrower_(&opened) {}
  KOKKOS_FUNCTION BorrowerRef(const BorrowerRef& other) noexcept : borrower_(other.borrower_) {
    KOKKOS_IF_ON_HOST((if (borrower_ != nullptr) borrower_->share();))
  }
  KOKKOS_FUNCTION BorrowerRef(BorrowerRef&& other) noexcept : borrower_(other.borrower_) {
    other.borrower_ = nullptr;
  }
  KOKKOS_FUNCTION BorrowerRef& operator=(BorrowerRef other) noexcept {
    Kokkos::kokkos_swap(borrower_, other.borrower_);
    return *this;
  }
  KOKKOS_FUNCTION ~BorrowerRef() { KOKKOS_IF_ON_HOST((if (borrower_ != nullptr) borrower_->drop();)) }

  /// Null for a default-constructed or moved-from handle.
  KOKKOS_FUNCTION pool::Borrower* get() const { return borrower_; }
  pool::Borrower* operator->() const { return borrower_; }

 private:
  pool::Borrower* borrower_ = nullptr;
};

/// Keeps an instance until the last copy ends or Kokkos is finalized, whichever comes first.
template <class Exec>
class KeptInstance : public BorrowerRef {
 public:
  KeptInstance() = default;
  explicit KeptInstance(const Exec& exec) : BorrowerRef(open_borrower(exec)) {}

  /// False after a move, and after finalize.
  bool is_open() const { return get() != nullptr && !get()->is_closed(); }
  const Exec& exec() const { return instance_of<Exec>(opened()); }
  const pool::Stream& stream() const { return opened().stream(); }

 private:
  const pool::Borrower& opened() const {
    if (get() == nullptr) throw MisuseError("stiva: an object was used after it was moved from");
    return *get();
  }
};

}  // namespace stiva::detail
