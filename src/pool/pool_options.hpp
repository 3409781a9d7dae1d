// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/support/settings.hpp>

namespace stiva::pool {

struct PoolOptions {
  const char* block_label = "stiva::block";
  std::size_t smallest_block = std::size_t{1} << 20;
  Allocator allocator = Allocator::Caching;
  detail::SizeBySpace reserve;  ///< for the first arena of each space
  detail::SizeBySpace limit;
  bool check = false;
  bool trace = false;

  // For Stiva's own workspaces.
  bool is_observed = true;      ///< by STIVA_CHECK, the sanitizers and the profiler
  bool zeroes_blocks = false;   ///< new blocks are zeroed, and borrowers leave their loans zero
  bool borrowers_wait = false;  ///< borrowers finish their work before they release, so all share an arena
};

}  // namespace stiva::pool
