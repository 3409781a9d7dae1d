// SPDX-License-Identifier: Apache-2.0
#pragma once

// For the sources whose floating-point operations must be done as written.

#include <cfloat>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Stiva's exact kernels need IEEE arithmetic: add -fno-fast-math after the other flags of this file"
#endif

// icpx reorders arithmetic by default and defines no macro for that, so the build must say that it has
// stopped it.
#if defined(__INTEL_LLVM_COMPILER) && !defined(STIVA_STRICT_MATH)
#error "Stiva's exact kernels need IEEE arithmetic: add -fno-fast-math -ffp-contract=off -DSTIVA_STRICT_MATH"
#endif

static_assert(FLT_EVAL_METHOD == 0, "Stiva's exact kernels need doubles that are rounded as doubles");
