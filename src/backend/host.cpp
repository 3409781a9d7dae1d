// SPDX-License-Identifier: Apache-2.0
#include <unistd.h>

#include <stiva/detail/backend/device.hpp>

namespace stiva::detail::backend {
namespace {

std::optional<std::size_t> bytes_in_pages(int which) {
  const long pages = sysconf(which);
  if (pages < 0) return std::nullopt;
  return static_cast<std::size_t>(pages) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

DeviceInfo host_info() {
  DeviceInfo host{"Host", 0, {}, bytes_in_pages(_SC_PHYS_PAGES)};
#ifdef _SC_AVPHYS_PAGES
  host.free_bytes = bytes_in_pages(_SC_AVPHYS_PAGES);
#endif
  return host;
}

}  // namespace stiva::detail::backend
