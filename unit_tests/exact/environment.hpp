// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cfenv>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace stiva::test {

/// Keeps subnormals on this thread while it lives. A program from icpx, or linked with -ffast-math, flushes
/// them.
class DefaultEnvironment {
 public:
  DefaultEnvironment() {
    std::fegetenv(&before_);
    std::fesetenv(FE_DFL_ENV);
#ifdef __SSE__
    _mm_setcsr(_MM_MASK_MASK);  // Intel's fesetenv leaves the flushing on
#endif
  }
  ~DefaultEnvironment() {
    std::fesetenv(&before_);
#ifdef __SSE__
    _mm_setcsr(vector_unit_before_);
#endif
  }

 private:
  std::fenv_t before_;
#ifdef __SSE__
  unsigned vector_unit_before_ = _mm_getcsr();
#endif
};

}  // namespace stiva::test
