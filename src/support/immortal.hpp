// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <utility>

namespace stiva::detail {

/// A static object that is never destroyed. Locks, buffers and Kokkos itself may end in the destructors of
/// other static objects, in any order.
template <class T>
class Immortal {
 public:
  template <class... Arguments>
  explicit Immortal(Arguments&&... arguments) : value_(std::forward<Arguments>(arguments)...) {}
  Immortal(const Immortal&) = delete;
  Immortal& operator=(const Immortal&) = delete;
  ~Immortal() {}

  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }

 private:
  union {
    T value_;
  };
};

}  // namespace stiva::detail
