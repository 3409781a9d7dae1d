// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cuda_runtime_api.h>

namespace stiva::detail {

/// For a call whose failure is only an answer. It must not be left as the last error, where Kokkos would take
/// it for a kernel's.
inline bool succeeded(cudaError_t status) {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

}  // namespace stiva::detail
