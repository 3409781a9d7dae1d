// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <memory>

#include "pool/memory_pool.hpp"

namespace stiva::detail {

/// One for each WorkspaceKind. They are trimmed and reported with the global pool, but are outside its limit.
using WorkspacePools = std::array<std::shared_ptr<pool::MemoryPool>, 3>;
const WorkspacePools& workspace_pools();

}  // namespace stiva::detail
