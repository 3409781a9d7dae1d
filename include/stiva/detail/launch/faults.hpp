// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/compiler.hpp>
#include <stiva/detail/backend/stream.hpp>
#include <stiva/detail/launch/launcher.hpp>

// Bad input that only a kernel can find. A host instance throws once the kernel has ended. A device's call
// has returned by then, so the kernel stops the program, unless STIVA_CHECK makes the call wait and throw.

namespace stiva::detail {

struct Fault {
  enum Kind {
    Index,
    NoOutput,
    Offset,
    UnusableOffset,
    FallingOffset,
    ManyValues,
    ChangedValue,
    LargeResult,
    TeamScratchIsFull,
    NoTeamScratch,
    NegativeExtent,
    LockIsCovered,
    LockOutOfOrder
  } kind;
  std::int64_t numbers[4] = {};  ///< for each % of the pattern

  KOKKOS_FUNCTION const char* pattern() const {
    if (kind == Index) return "index % is outside [%, %) in dimension % of the output";
    if (kind == NoOutput) return "index % is out of range, as the output is empty or not allocated";
    if (kind == Offset) return "offset % is %, which is outside the % values";
    if (kind == UnusableOffset) return "offset % is %, which is not an index";
    if (kind == ManyValues) return "a reproducible sum takes fewer than 2^35 values, and was given %";
    if (kind == ChangedValue)
      return "the functor added other values in its second call for an index than in its first";
    if (kind == FallingOffset) return "offset % is %, which is less than the one before";
    if (kind == TeamScratchIsFull) return "a team needs % bytes, and has %";
    if (kind == NoTeamScratch)
      return "the kernel has no scratch left for it; launch with its policy(), and make inner locks from "
             "outer ones";
    if (kind == NegativeExtent) return "a View has an extent of %";
    if (kind == LockIsCovered) return "the lock at depth % was used while one inside it lives";
    if (kind == LockOutOfOrder) return "the lock at depth % ended before the one inside it";
    return "a result does not fit in the output's %-bit integers";
  }

  KOKKOS_FUNCTION static Fault outside(std::int64_t index, std::int64_t begin, std::int64_t end,
                                       int dimension) {
    return {begin == end ? NoOutput : Index, {index, begin, end, dimension}};
  }

  static constexpr int max_text = 160;

  /// A device has no sprintf. The loops stay rolled, or they would set the kernel's count of registers.
  KOKKOS_FORCEINLINE_FUNCTION void write(char* text) const {
    const std::int64_t* number = numbers;
    STIVA_DETAIL_NO_UNROLL
    for (const char* letter = pattern(); (*text = *letter) != 0; ++letter, ++text) {
      if (*letter != '%') continue;
      auto size = static_cast<std::uint64_t>(*number);
      if (*number++ < 0) {
        *text++ = '-';
        size = 0 - size;
      }
      char* const first = text;
      STIVA_DETAIL_NO_UNROLL
      for (std::uint64_t rest = size; rest > 9; rest /= 10) ++text;
      STIVA_DETAIL_NO_UNROLL
      for (auto place = text - first; place >= 0; --place, size /= 10)
        first[place] = static_cast<char>('0' + size % 10);
    }
  }
};

/// The start of a message, in a form that a kernel can carry: `stiva::sum "rows": `.
using FaultPrefix = Kokkos::Array<char, 64>;

STIVA_API FaultPrefix fault_prefix(const char* function, const std::string& label);
/// `data` finds a name for scratch and buffers, which have no label.
[[noreturn]] STIVA_API void throw_fault(const char* function, const std::string& label, const void* data,
                                        const Fault& fault);

KOKKOS_FORCEINLINE_FUNCTION void stop_for(const FaultPrefix& prefix, const Fault& fault) {
  char message[sizeof(prefix) + Fault::max_text], *end = message;
  STIVA_DETAIL_NO_UNROLL
  for (int i = 0; prefix[i] != 0; ++i) *end++ = prefix[i];
  fault.write(end);
  stop_program(message);
}

/// Keeps the first fault. It starts as zeros.
struct FaultLog {
  int has_fault;
  Fault fault;

  KOKKOS_FORCEINLINE_FUNCTION void record(const Fault& found) {
    if (Kokkos::atomic_exchange(&has_fault, 1) == 0) fault = found;
  }
};

struct NoFaults {
  KOKKOS_FORCEINLINE_FUNCTION void report(const Fault& /*fault*/) const {}
};

/// Where a kernel reports a fault. A CUDA kernel that may stop the program cannot use uniform registers, so
/// kernels that need no check take NoFaults.
struct Faults {
  FaultLog* log = nullptr;  ///< null where the kernel must stop the program
  FaultPrefix prefix;

  KOKKOS_FORCEINLINE_FUNCTION void report(const Fault& fault) const {
    if (log != nullptr) return log->record(fault);
    KOKKOS_IF_ON_DEVICE((stop_for(prefix, fault);))
  }
};

/// Calls `launch(faults)`, and throws std::invalid_argument for a fault that the host can learn of.
template <class Exec, class Launch>
void with_faults(const char* function, const std::string& label, const void* data, const Exec& exec,
                 const Launch& launch) {
  FaultLog on_stack{};
  Faults faults{&on_stack, {}};
  std::optional<Workspace<Exec>> workspace;
  if constexpr (is_device<Exec>) {
    if (!settings().check || is_capturing(exec))
      return launch(Faults{nullptr, fault_prefix(function, label)});
    faults.log = static_cast<FaultLog*>(workspace.emplace(exec).host_visible(sizeof(on_stack)));
    *faults.log = {};
  }
  launch(faults);
  if (!is_synchronous<Exec>) exec.fence("stiva::check");
  if (faults.log->has_fault != 0) throw_fault(function, label, data, faults.log->fault);
}

}  // namespace stiva::detail
