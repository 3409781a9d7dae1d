// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>

#include <dlfcn.h>

namespace stiva {

/// Frees the idle blocks of autopool's caches, on the host and on every GPU, and returns their bytes. Without
/// autopool it does nothing and returns 0, so a program need not link anything of Stiva's, though before
/// glibc 2.34 it needs `-ldl`. Thread-safe.
inline std::size_t trim_autopool() {
  void* const trim = dlsym(RTLD_DEFAULT, "stiva_autopool_trim");
  return trim != nullptr ? reinterpret_cast<std::size_t (*)()>(trim)() : 0;
}

}  // namespace stiva
