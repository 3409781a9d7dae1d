// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

#include <stiva/detail/memory/memory_space.hpp>

namespace stiva::detail {

enum class WorkspaceKind { Uninitialised, Zeroed, HostVisible };

/// Uninitialised workspace above this size is scratch of the global pool: it is in the user's figures, and
/// the user's limit can refuse it. All other workspace comes from separate pools.
inline constexpr std::size_t largest_uncounted_workspace = std::size_t{1} << 20;

STIVA_API void* take_workspace(pool::Borrower& borrower, WorkspaceKind kind, pool::MemoryResource& resource,
                               std::size_t bytes, const char* label = "stiva::workspace");

/// Scratch for Stiva's own kernels, for the length of one call.
template <class Exec>
class Workspace {
 public:
  explicit Workspace(const Exec& exec) : borrower_(open_on<pool::Borrower>(exec)) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { pool::recycle(borrower_); }

  /// Uninitialised memory of the instance's own space.
  void* device(std::size_t bytes, const char* label = "stiva::workspace") {
    return take_workspace(borrower_, WorkspaceKind::Uninitialised, resource_of<Exec>(), bytes, label);
  }

  /// The same, but all zero. The caller's kernels must leave it all zero.
  void* zeroed(std::size_t bytes) {
    return take_workspace(borrower_, WorkspaceKind::Zeroed, resource_of<Exec>(), bytes);
  }

  /// Uninitialised memory for both the instance and the host. The caller waits for the writes to it before
  /// this object ends.
  void* host_visible(std::size_t bytes) {
    using Space = std::conditional_t<is_synchronous<Exec>, Kokkos::HostSpace, PinnedSpace>;
    return take_workspace(borrower_, WorkspaceKind::HostVisible, resource_of<Space>(), bytes);
  }

 private:
  pool::Borrower& borrower_;
};

}  // namespace stiva::detail
