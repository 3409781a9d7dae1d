// SPDX-License-Identifier: Apache-2.0
#include "copy/checks.hpp"

#include <algorithm>
#include <cstdio>
#include <exception>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/runtime/instance.hpp>
#include <stiva/detail/support/settings.hpp>

#include "layout/overlap.hpp"

namespace stiva::detail::copying {
namespace {

std::string strides_of(const Shape& shape) {
  return "strides (" + join_numbers(std::span(shape.stride, shape.rank), ", ") + ")";
}

/// Refuses a pointer that is known to lie outside the View's memory space.
void check_place(const char* caller, const Operand& operand) {
  require_running();
  const std::string label = operand.label_of(operand.view);
  if (operand.place != Place::Device) check_pointer(HostExec(), caller, operand.data, label);
  if (operand.place != Place::Host) check_pointer(default_instance(), caller, operand.data, label);
}

/// Whether sums of offsets are far from overflowing. A negative extent or stride is a huge one to Kokkos.
bool is_addressable(const Array& array) {
  constexpr double most_bytes = 0x1p59;
  double count = 1;
  double reach = 0;
  for (int d = 0; d < array.shape.rank; ++d) {
    const std::int64_t extent = array.shape.extent[d];
    if (extent < 0 || (extent > 1 && array.shape.stride[d] < 0)) return false;
    count *= static_cast<double>(extent);
    reach += static_cast<double>(extent - 1) * static_cast<double>(array.shape.stride[d]);
  }
  return std::max(count, reach) * static_cast<double>(array.element_size) < most_bytes;
}

/// What is wrong with an array that has elements, or null.
const char* defect_of(const Array& array) {
  if (array.data == nullptr) return "has no memory";
  return is_addressable(array) ? nullptr : "has extents or strides that no memory can hold";
}

std::string repetition_in(const Shape& shape) {
  return "has " + strides_of(shape) + " that give several indices the same element";
}

bool is_same_array(const Array& a, const Array& b) {
  if (a.data != b.data) return false;
  for (int d = 0; d < a.shape.rank; ++d)
    if (a.shape.extent[d] != 1 && a.shape.stride[d] != b.shape.stride[d]) return false;
  return true;
}

}  // namespace

std::string describe(const Operand& operand) {
  return describe_view(operand.label_of(operand.view), operand);
}

void refuse_copy(const char* caller, const Operand& to, const Operand& from, const std::string& reason) {
  refuse(caller, "cannot copy " + describe(from) + " into " + describe(to) + ": " + reason);
}

void keep_first(const char* caller, std::int64_t count, Operand& to, Operand& from) {
  if (to.shape.rank != 1 || from.shape.rank != 1)
    refuse_copy(caller, to, from, "a count is for Views of rank 1");
  if (count < 0 || count > to.shape.extent[0] || count > from.shape.extent[0]) {
    const char* const fault = count < 0                    ? "is negative"
                              : count > to.shape.extent[0] ? "is more than the destination holds"
                                                           : "is more than the source holds";
    refuse_copy(caller, to, from, "a count of " + std::to_string(count) + " " + fault);
  }
  to.shape.extent[0] = from.shape.extent[0] = count;
}

void keep_element(const char* caller, std::span<const std::int64_t> index,
                  std::span<const std::int64_t> begin, Operand& operand) {
  check_operand(caller, operand, false);
  const auto refuse_index = [&](const std::string& fault) {
    const bool has_offsets = std::ranges::any_of(begin, [](std::int64_t first) { return first != 0; });
    refuse(caller, "index (" + join_numbers(index, ", ") + ") " + fault + " " + describe(operand) +
                       (has_offsets ? ", which starts at (" + join_numbers(begin, ", ") + ")" : ""));
  };
  if (std::ssize(index) != operand.shape.rank) refuse_index("does not have the rank of");
  std::int64_t offset = 0;
  for (int d = 0; d < operand.shape.rank; ++d) {
    if (index[d] < begin[d] || index[d] >= begin[d] + operand.shape.extent[d]) refuse_index("is outside");
    offset += (index[d] - begin[d]) * operand.shape.stride[d];
  }
  operand.data += offset * operand.element_size;
  operand.shape.rank = 0;
}

void check_operand(const char* caller, const Operand& operand, bool is_written) {
  if (is_empty(operand.shape)) return;
  if (const char* defect = defect_of(operand)) refuse(caller, describe(operand) + " " + defect);
  if (is_written && !is_dense(operand.shape) && repeats_elements(operand.shape))
    refuse(caller, describe(operand) + " " + repetition_in(operand.shape));
  if (settings().check) check_place(caller, operand);
}

CopyKind check_copy(const char* caller, const Operand& to, const Operand& from, bool converts) {
  if (!same_extents(to.shape, from.shape)) refuse_copy(caller, to, from, "their extents differ");
  if (is_empty(to.shape)) return CopyKind::Nothing;
  if (const char* defect = defect_of(to))
    refuse_copy(caller, to, from, std::string("the destination ") + defect);
  if (const char* defect = defect_of(from))
    refuse_copy(caller, to, from, std::string("the source ") + defect);
  if (!converts && is_same_array(to, from)) return CopyKind::Nothing;

  const CopyKind kind = is_contiguous_copy(to.shape, from.shape) ? CopyKind::Contiguous : CopyKind::Strided;
  if (kind == CopyKind::Strided && !is_dense(to.shape) && repeats_elements(to.shape))
    refuse_copy(caller, to, from, "the destination " + repetition_in(to.shape));
  if (share_memory(to, from)) {
    refuse_copy(caller, to, from,
                "they overlap (the source has " + strides_of(from.shape) + ", and the destination has " +
                    strides_of(to.shape) + " at an offset of " + std::to_string(to.data - from.data) +
                    " bytes)");
  }
  if (settings().check) {
    check_place(caller, to);
    check_place(caller, from);
  }
  return kind;
}

void abort_on_failed_copy(const Operand& to) noexcept {
  std::fprintf(stderr,
               "stiva: the host's values could not be copied back into %s; call commit() to catch this\n",
               describe(to).c_str());
  std::terminate();  // prints the exception
}

}  // namespace stiva::detail::copying
