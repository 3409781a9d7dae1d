// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include <stiva/detail/pool/interfaces.hpp>

namespace stiva::cuda {

/// CudaSpace, with the driver's stream-ordered pool and with annotations for compute-sanitizer.
std::unique_ptr<pool::MemoryResource> make_device_resource();

}  // namespace stiva::cuda
