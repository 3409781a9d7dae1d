// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "autopool/block_cache.hpp"

// The cache of host memory. Its blocks are mappings of their own, so freeing one returns it to the system.
// Thread-safe. operator_new.cpp holds the entry points.
namespace stiva::autopool {

/// The alignment of every cached block. Requests for more are passed through.
inline constexpr std::size_t host_alignment = 128;

void start_caching_host();
bool caches_host();

/// Null if there is no cache or no memory.
BlockCache::Loan take_host_block(std::size_t bytes) noexcept;
/// `memory` is null, or from any form of operator new. It takes no lock.
bool is_host_block(const void* memory);
void release_host_block(void* memory) noexcept;

/// Frees the idle blocks. Returns their bytes.
std::size_t trim_host() noexcept;
/// After a fork. Otherwise the parent would have to copy each idle page that it writes again.
void unmap_inherited_host_blocks();
BlockCache::Figures host_figures();

}  // namespace stiva::autopool
