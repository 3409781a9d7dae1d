// SPDX-License-Identifier: Apache-2.0
#include "copy/accounting.hpp"

#include <cstdio>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/support/settings.hpp>
#include <stiva/detail/support/text.hpp>

namespace stiva::detail::copying {

CopyDirection direction_of(const Operand& to, const Operand& from) {
  if (is_device_side(from.place))
    return is_device_side(to.place) ? CopyDirection::OnDevice : CopyDirection::ToHost;
  return is_device_side(to.place) ? CopyDirection::ToDevice : CopyDirection::OnHost;
}

void trace_copy(const Operand& to, const Operand& from, CopyKind kind) {
  std::fprintf(stderr, "stiva: copied %s %s %s, %s: %s in %s into %s in %s\n",
               format_size(static_cast<std::size_t>(bytes_in(to))).c_str(),
               is_device_side(to.place) == is_device_side(from.place) ? "on" : "to",
               is_device_side(to.place) ? "device" : "host",
               kind == CopyKind::Contiguous ? "contiguous" : "strided", describe(from).c_str(),
               from.space_name, view_name(to.label_of(to.view), to.data).c_str(), to.space_name);
}

void record_copy(const Operand& to, const Operand& from, CopyKind kind) {
  count_copies(direction_of(to, from), {1, static_cast<std::size_t>(bytes_in(to))});
  if (settings().trace) trace_copy(to, from, kind);
}

}  // namespace stiva::detail::copying
