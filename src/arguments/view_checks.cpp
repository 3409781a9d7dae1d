// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/arguments/view_checks.hpp>

#include <stdexcept>

#include <stiva/detail/support/text.hpp>

#include "layout/overlap.hpp"
#include "pool/memory_pool.hpp"

namespace stiva::detail {

std::string view_name(std::string_view label, const void* data) {
  const std::string name = label.empty() ? pool::MemoryPool::label_of_loan_at(data) : std::string(label);
  return name.empty() ? "an unlabelled View" : quote(name);
}

std::string describe_view(std::string_view label, const Array& array) {
  return view_name(label, array.data) + " (" + extents_text(array.shape) + ")";
}

void refuse(std::string_view caller, const std::string& reason) {
  throw std::invalid_argument(std::string(caller) + ": " + reason);
}

void check_no_overlap(const char* function, const Array* input, const Array& output) {
  if (repeats_elements(output.shape))
    refuse(function,
           "the strides of the output (" + extents_text(output.shape) + ") give one element several indices");
  if (input != nullptr && share_memory(*input, output))
    refuse(function, "the output shares elements with the input (" + extents_text(input->shape) + ")");
}

void throw_inaccessible(std::string_view caller, std::string_view execution_space, const void* pointer,
                        std::string_view label) {
  const MemoryKind kind = backend::memory_kind(pointer);
  const char* const name = kind == MemoryKind::Unregistered ? "ordinary host "
                           : kind == MemoryKind::Host       ? "pinned host "
                           : kind == MemoryKind::Device     ? "device "
                           : kind == MemoryKind::Managed    ? "managed "
                                                            : "";
  refuse(caller, view_name(label, pointer) + " points to " + name + "memory that " +
                     std::string(execution_space) + " cannot access");
}

void check_outputs_apart(const char* function, std::string_view label, const Array& output,
                         std::string_view other_label, const Array& other) {
  if (!is_empty(output.shape) && !is_empty(other.shape) && share_memory(output, other))
    refuse(function, "the outputs " + describe_view(label, output) + " and " +
                         describe_view(other_label, other) + " share elements");
}

}  // namespace stiva::detail
