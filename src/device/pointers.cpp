// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/device/pointers.hpp>

#include <stdexcept>

#include <stiva/detail/support/text.hpp>

#include "pool/lender.hpp"

namespace stiva::detail {
namespace {

const char* describe(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Unregistered:
      return "ordinary host memory";
    case MemoryKind::Host:
      return "pinned host memory";
    case MemoryKind::Device:
      return "device memory";
    case MemoryKind::Managed:
      return "managed memory";
    case MemoryKind::Unknown:
      break;
  }
  return "memory";
}

}  // namespace

Accessibility accessibility_from_host(const void* pointer) {
  const MemoryKind kind = memory_kind(pointer);
  if (kind == MemoryKind::Unknown) return Accessibility::Unknown;
  return kind == MemoryKind::Device ? Accessibility::No : Accessibility::Yes;
}

std::string describe_view(std::string_view label, const void* data) {
  const std::string name = label.empty() ? pool::Lender::label_of_loan_at(data) : std::string(label);
  return name.empty() ? "an unlabelled View" : quote(name);
}

void throw_inaccessible(std::string_view caller, std::string_view execution_space, const void* pointer,
                        std::string_view label) {
  throw std::invalid_argument(std::string(caller) + ": " + describe_view(label, pointer) + " points to " +
                              describe(memory_kind(pointer)) + " that " + std::string(execution_space) +
                              " cannot access");
}

}  // namespace stiva::detail
