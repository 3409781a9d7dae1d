// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>

// How the pool tells Stiva's profiler about loans, which Kokkos Tools must not hear of: other tools would
// count them on top of their blocks. The plug-in exports the hook, and the pool looks it up by name. The two
// may come from different releases, so a change to the event needs a new name.
namespace stiva::pool {

struct LoanEvent {
  const char* space;  ///< Kokkos' name of the memory space
  const char* label;  ///< not terminated; valid during the call
  std::uint64_t label_size;
  const void* address;      ///< identifies the loan until it is released
  std::uint64_t bytes;      ///< as requested; never 0
  std::uint32_t taken;      ///< 1 when lent, 0 when released
  std::uint32_t is_buffer;  ///< 0 for scratch
};

using LoanHook = void (*)(const LoanEvent*);
inline constexpr const char* loan_hook_name = "stiva_profiler_loan_v1";

/// For each label of a TeamScratch, in Kokkos::finalize. The label is not terminated.
using TeamScratchHook = void (*)(const char* label, std::uint64_t label_size, std::uint64_t given_bytes,
                                 std::uint64_t peak_bytes);
inline constexpr const char* team_scratch_hook_name = "stiva_profiler_team_scratch_v1";

}  // namespace stiva::pool
