// SPDX-License-Identifier: Apache-2.0
#pragma once

// On a device, an array stays in registers only if every loop over it is unrolled, and a loop over all of a
// total's words takes minutes to compile unless it is not.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define STIVA_UNROLL _Pragma("unroll")
#define STIVA_NO_UNROLL _Pragma("unroll 1")
#else
#define STIVA_UNROLL
#define STIVA_NO_UNROLL
#endif
