// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <new>
#include <stdexcept>
#include <string>

/// Marks what must be one entity across shared libraries, whatever visibility they are built with.
#define STIVA_API __attribute__((visibility("default")))

namespace stiva {

/// A request that neither the memory space nor the limit can meet, even after idle blocks were freed.
class STIVA_API OutOfMemory : public std::bad_alloc {
 public:
  /// Stiva throws it; a program only catches it.
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  /// Names the label, the size and the memory space.
  const char* what() const noexcept override;

 private:
  std::runtime_error message_;  // copies without throwing
};

/// A call that breaks one of Stiva's rules. The call has changed nothing.
class STIVA_API MisuseError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
  ~MisuseError() override;
};

}  // namespace stiva
