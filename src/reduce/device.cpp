// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/reduce/device.hpp>

#include "support/immortal.hpp"

namespace stiva::detail::reduction {

std::mutex& kokkos_reduce_mutex() {
  static Immortal<std::mutex> mutex;
  return *mutex;
}

}  // namespace stiva::detail::reduction
