// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <span>
#include <string_view>

#define STIVA_AUTOPOOL_EXPORT extern "C" __attribute__((visibility("default")))

// Finding the functions that lie beneath this library's.
namespace stiva::autopool {

using Dlsym = void* (*)(void* handle, const char* name);

/// The C library's dlsym, which this library's own hides.
Dlsym real_dlsym();

/// Whether a library whose file name starts so is loaded.
bool is_loaded(std::string_view library);

/// Whether the program, or a library that it has loaded, was linked with this library.
bool is_linked();

/// A function of a GPU library, found at the first call after that library is loaded.
class GpuFunction {
 public:
  /// CUDA's and HIP's status for a symbol that is missing.
  static constexpr int not_found = 500;

  constexpr GpuFunction(const char* library, const char* name) : library_(library), name_(name) {}

  const char* name() const { return name_; }
  /// Null while the library is not loaded, or if it is too old.
  void* address() {
    void* const known = address_.load(std::memory_order_acquire);
    return known != nullptr ? known : find();
  }

  /// The arguments must have the sizes of the function's parameters.
  template <class... Arguments>
  int operator()(Arguments... arguments) {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(address());
    return function != nullptr ? function(arguments...) : not_found;
  }

 private:
  void* find();

  const char* library_;
  const char* name_;
  std::atomic<void*> address_ = nullptr;
};

/// A GPU library's function, and this library's function of the same name.
struct Replacement {
  GpuFunction* original;
  void* function;
  // How cuGetProcAddress asks for it.
  const char* base_name = nullptr;
  int version = 0;
  bool is_per_thread = false;
};

std::span<const Replacement> cuda_replacements();
std::span<const Replacement> hip_replacements();

}  // namespace stiva::autopool
