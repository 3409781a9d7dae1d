// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>

#include <stiva/detail/runtime/instance.hpp>

// What a View that owns pooled memory holds, apart from Kokkos' record of it (view_owner.hpp).

namespace stiva::detail {

struct BufferLoan {
  BufferRef state;
  void* memory;
};

/// A buffer that any instance may use at once, and that keeps none of the program's streams. Its owner must
/// fence before it lets go. Device memory lies on the device of `beside`.
STIVA_API BufferLoan take_for_any_instance(const DeviceExec& beside,
                                           const std::shared_ptr<pool::MemoryPool>& from,
                                           pool::MemoryResource& resource, const pool::Request& request);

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

}  // namespace stiva::detail
