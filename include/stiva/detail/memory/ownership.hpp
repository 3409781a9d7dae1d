// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include <stiva/detail/runtime/instance.hpp>
#include <stiva/detail/support/settings.hpp>

// What a View that owns pooled memory holds, apart from Kokkos' record of it (view_owner.hpp).

namespace stiva::detail {

/// Whether a loan can give an idle instance work. Only STIVA_CHECK's poison and the driver's pool do.
inline bool loans_queue_work() { return settings().check || settings().allocator == Allocator::Async; }

/// A share in a loan, for as long as a View's record lives.
class STIVA_API Ownership {
 public:
  /// Kokkos aborts when a record's last View ends after finalize. So finalize calls `keep_for_ever` on each
  /// that is left, which must count one more View.
  Ownership(BufferRef loan, bool fences, void (*keep_for_ever)(Ownership&));
  Ownership(const Ownership&) = delete;

  /// Fences if it should, and lets go of the loan.
  void end() noexcept;
  std::string label() const;

 private:
  struct List;
  static List& list_of_this_thread();

  BufferRef loan_;
  bool fences_;
  void (*keep_for_ever_)(Ownership&);
  List* list_;
  Ownership* previous_ = nullptr;
  Ownership* next_ = nullptr;
};

/// An instance on the same device that never has work, and that lasts until finalize. Memory that is borrowed
/// on it and released after a fence is ready for any stream, and outlives none.
STIVA_API const DeviceExec& idle_instance_beside(const DeviceExec& exec);

}  // namespace stiva::detail
