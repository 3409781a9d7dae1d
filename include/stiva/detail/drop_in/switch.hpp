// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/errors.hpp>

namespace stiva::detail::drop_in {

/// False under STIVA_DROP_IN=0, after turn_off(), and whenever Stiva cannot run but Kokkos may.
STIVA_API bool is_on();
STIVA_API void turn_off() noexcept;

/// Whether a View's header must go to the device. Any tool but Stiva's profiler may read it there.
STIVA_API bool sends_headers();

/// Says on standard error, once, that the drop-in does not fit this Kokkos. Returns true.
STIVA_API bool report_changed_kokkos(int version) noexcept;

}  // namespace stiva::detail::drop_in
