// SPDX-License-Identifier: Apache-2.0
#include <stiva/errors.hpp>

namespace stiva {

const char* OutOfMemory::what() const noexcept { return message_.what(); }

MisuseError::~MisuseError() = default;

}  // namespace stiva
