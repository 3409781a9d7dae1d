// SPDX-License-Identifier: Apache-2.0
#include "memory/workspace_pools.hpp"

#include <stiva/detail/memory/workspace.hpp>
#include <stiva/pool.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

std::shared_ptr<pool::MemoryPool> make_workspace_pool(WorkspaceKind kind) {
  return pool::MemoryPool::make([kind] {
    pool::PoolOptions options;
    options.block_label = "stiva::workspace";
    options.smallest_block = std::size_t{64} << 10;
    options.trace = settings().trace;
    options.is_observed = false;
    options.zeroes_blocks = kind == WorkspaceKind::Zeroed;
    options.borrowers_wait = kind == WorkspaceKind::HostVisible;
    return options;
  });
}

}  // namespace

const WorkspacePools& workspace_pools() {
  static const Immortal<WorkspacePools> pools(WorkspacePools{
      make_workspace_pool(WorkspaceKind::Uninitialised), make_workspace_pool(WorkspaceKind::Zeroed),
      make_workspace_pool(WorkspaceKind::HostVisible)});
  return *pools;
}

void* take_workspace(pool::Borrower& borrower, WorkspaceKind kind, pool::MemoryResource& resource,
                     std::size_t bytes, const char* label) {
  const bool is_counted = kind == WorkspaceKind::Uninitialised && bytes > largest_uncounted_workspace;
  borrower.set_pool(is_counted ? *impl_of(global_pool())
                               : *workspace_pools()[static_cast<std::size_t>(kind)]);
  return borrower.take_scratch(resource, label, bytes);
}

}  // namespace stiva::detail
