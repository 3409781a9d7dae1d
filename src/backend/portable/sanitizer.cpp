// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/backend/device.hpp>

stiva::pool::Sanitizer* stiva::detail::backend::sanitizer() { return nullptr; }
