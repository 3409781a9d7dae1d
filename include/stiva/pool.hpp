// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <iostream>
#include <memory>
#include <vector>

#include <stiva/detail/memory/memory_space.hpp>
#include <stiva/figures.hpp>

namespace stiva {

class Pool;

/// The pool that locks and buffers use unless they are given another.
STIVA_API Pool& global_pool();

namespace detail {
inline const std::shared_ptr<pool::MemoryPool>& impl_of(const Pool& handle);
[[noreturn]] STIVA_API void throw_lock_owns_nothing(std::string_view what);
}  // namespace detail

/// A pool with blocks, limits and figures of its own. Copies share it, and it lives as long as any of them or
/// of its loans. It may be made before Kokkos::initialize and end after Kokkos::finalize. Thread-safe.
class STIVA_API Pool {
 public:
  /// Holds no memory until it lends some.
  Pool();
  ///@{
  /// There is no move, so that a handle is never empty.
  Pool(const Pool&) = default;
  Pool& operator=(const Pool&) = default;
  ///@}

  /// Makes room for `bytes` of Views that the calling thread takes on `exec`, until the next trim. The memory
  /// space is the instance's unless one is named. Throws OutOfMemory or MisuseError.
  template <class MemorySpace = void, class Exec>
  void reserve(const Exec& exec, std::size_t bytes) {
    using Space = typename std::conditional_t<std::is_void_v<MemorySpace>, Exec, MemorySpace>::memory_space;
    static_assert(detail::can_lend<Exec, Space>,
                  "stiva::reserve: a host instance cannot order device memory");
    reserve_in(detail::resource_of<Space>(), detail::StreamOf<Exec>(exec), bytes);
  }

  /// Caps the bytes held from Kokkos on each device; no_limit lifts the cap. Live loans are never touched.
  ///
  /// Under a limit, a loan that raises the peak gets a block of exactly its size; only loans below 1/1024 of
  /// the limit share new blocks. Above a third of the limit every new block is made that way, and a small
  /// loan stays out of a large idle block. A loan that does go into a larger idle block, or into a reserve,
  /// keeps all of that block from being freed, so trim() before filling a limit to the last byte.
  template <class MemorySpace = detail::DeviceSpace>
  void set_limit(std::size_t bytes) {
    set_limit_of(detail::resource_of<MemorySpace>(), bytes);
  }

  /// Gives idle blocks back to Kokkos. The pool then grows for what it lends next, and not for its old peak.
  /// If a device has used any of the blocks, this waits for every instance.
  void trim();
  /// The same for the blocks of one instance. Synchronous host instances count as one.
  template <class Exec>
  void trim(const Exec& exec) {
    trim_stream(detail::StreamOf<Exec>(exec));
  }

  /// The figures of one memory space, added up over the devices. They are exact under any number of threads,
  /// and so reading them stops every thread's locks for a moment.
  template <class MemorySpace = detail::DeviceSpace>
  Usage usage() const {
    return usage_of(detail::resource_of<MemorySpace>());
  }
  /// Lowers every space's peak to what is in use now.
  void reset_peak();
  /// One for each memory space and device that has been used, in order of name.
  std::vector<PeakReport> peak_reports() const;
  /// Prints peak_reports() as tables.
  void report_peak_usage(std::ostream& out = std::cout) const;

 private:
  friend Pool& global_pool();
  friend const std::shared_ptr<pool::MemoryPool>& detail::impl_of(const Pool& handle);

  explicit Pool(std::shared_ptr<pool::MemoryPool> impl) : impl_(std::move(impl)) {}
  bool is_global() const { return impl_ == global_pool().impl_; }
  void reserve_in(pool::MemoryResource& resource, const pool::Stream& stream, std::size_t bytes);
  void set_limit_of(pool::MemoryResource& resource, std::size_t bytes);
  void trim_stream(const pool::Stream& stream);
  Usage usage_of(pool::MemoryResource& resource) const;

  std::shared_ptr<pool::MemoryPool> impl_;
};

inline const std::shared_ptr<pool::MemoryPool>& detail::impl_of(const Pool& handle) { return handle.impl_; }

/// Pool::reserve on the global pool.
template <class MemorySpace = void, class Exec>
void reserve(const Exec& exec, std::size_t bytes) {
  global_pool().reserve<MemorySpace>(exec, bytes);
}

/// Pool::set_limit on the global pool.
template <class MemorySpace = detail::DeviceSpace>
void set_limit(std::size_t bytes) {
  global_pool().set_limit<MemorySpace>(bytes);
}

/// Pool::trim on the global pool.
inline void trim() { global_pool().trim(); }

/// Pool::trim on the global pool.
template <class Exec>
void trim(const Exec& exec) {
  global_pool().trim(exec);
}

}  // namespace stiva
