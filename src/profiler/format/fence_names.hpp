// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>
#include <utility>

// Kokkos tells why it fences only by the fence's name. unit_tests/profiler/test_fence_names.cpp holds this
// table to the Kokkos at hand.
namespace stiva::profiler {

enum class FenceCause {
  Other,
  PreviousView,  ///< the View that was last reported as allocated or freed
  NextView,      ///< the View that is about to be
  Result,        ///< once after each parallel_reduce or parallel_scan that delivers to the host
};

/// The start of the name of one fence, and of one kernel, for each View that Kokkos initialises.
inline constexpr std::string_view view_initialization = "Kokkos::View::initialization";
inline bool is_view_initialization(std::string_view name) { return name.starts_with(view_initialization); }

/// In the name of the fence after the copy of a new View's header to a GPU.
inline constexpr std::string_view header_copy = "copying header from";

/// Kokkos names its own fences, and gives this word to those of a program that passes no name.
inline bool is_unnamed_fence(std::string_view name) { return name.find("Unnamed") != std::string_view::npos; }

/// Parts of names. The first that matches decides.
inline constexpr std::pair<std::string_view, FenceCause> fence_causes[] = {
    {view_initialization, FenceCause::PreviousView},
    {"HostSpace fence", FenceCause::PreviousView},  // before a memset, of a new View or in a copy
    {header_copy, FenceCause::PreviousView},
    {"async free", FenceCause::PreviousView},
    {"Post UVM Deallocation", FenceCause::PreviousView},
    {"sycl_deallocate", FenceCause::PreviousView},
    {" UVM ", FenceCause::NextView},
    {"async malloc", FenceCause::NextView},
    {"before free", FenceCause::NextView},
    {"before deallocate", FenceCause::NextView},
    {"after copying values back", FenceCause::Other},  // the second fence of a reduction with several results
    {"Kokkos::parallel_reduce: fence", FenceCause::Result},
    {"Kokkos::parallel_scan: fence", FenceCause::Result},
};

inline FenceCause cause_of(std::string_view fence) {
  for (const auto& [part, cause] : fence_causes)
    if (fence.find(part) != std::string_view::npos) return cause;
  return FenceCause::Other;
}

}  // namespace stiva::profiler
