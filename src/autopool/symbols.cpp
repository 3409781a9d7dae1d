// SPDX-License-Identifier: Apache-2.0
#include "autopool/symbols.hpp"

#include <span>

#include <dlfcn.h>
#include <link.h>

namespace stiva::autopool {
namespace {

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Calls `matches` for each loaded object until it returns true.
template <class Predicate>
bool any_loaded_object(Predicate matches) {
  const auto visit = [](dl_phdr_info* object, std::size_t, void* predicate) -> int {
    return (*static_cast<Predicate*>(predicate))(*object);
  };
  return dl_iterate_phdr(visit, static_cast<void*>(&matches)) != 0;
}

std::string path_of(std::string_view library) {
  std::string path;
  any_loaded_object([&](const dl_phdr_info& object) {
    if (file_name(object.dlpi_name).starts_with(library)) path = object.dlpi_name;
    return !path.empty();
  });
  return path;
}

bool needs_autopool(const dl_phdr_info& object) {
  for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_DYNAMIC) continue;
    const auto* const entries = reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
    ElfW(Addr) strings = 0;
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (strings < object.dlpi_addr) strings += object.dlpi_addr;  // a read-only segment is not relocated
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      if (file_name(reinterpret_cast<const char*>(strings + entry->d_un.d_val))
              .starts_with("libstiva_autopool."))
        return true;
    }
  }
  return false;
}

}  // namespace

Dlsym real_dlsym() {
  static constinit std::atomic<void*> known = nullptr;
  void* address = known.load(std::memory_order_relaxed);
  if (address == nullptr) {
    // Every glibc keeps the version that dlsym had when the architecture was added.
#if defined(__x86_64__)
    address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
#elif defined(__aarch64__)
    address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17");
#else
    address = reinterpret_cast<void*>(&dlsym);
#endif
    known.store(address, std::memory_order_relaxed);
  }
  return reinterpret_cast<Dlsym>(address);
}

bool is_loaded(std::string_view library) { return !path_of(library).empty(); }

bool is_linked() { return any_loaded_object(needs_autopool); }

std::string file_of(const void* function) {
  Dl_info object{};
  return dladdr(function, &object) != 0 ? object.dli_fname : "";
}

void* Symbol::find() {
  void* address = search_ == Search::Next ? real_dlsym()(RTLD_NEXT, name_) : nullptr;
  if (address == nullptr) {
    // The library may be loaded privately. The handle stays open, so that the address stays valid.
    const std::string path = path_of(library_);
    void* const handle = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle != nullptr) address = real_dlsym()(handle, name_);
    dlerror();  // clears the error, which the program must not see
  }
  address_.store(address, std::memory_order_release);
  return address;
}

}  // namespace stiva::autopool
