// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/launch/box.hpp>
#include <stiva/detail/launch/functor.hpp>
#include <stiva/detail/launch/launcher.hpp>
#include <stiva/detail/launch/tools.hpp>

// Whether parallel_reduce and parallel_scan take a call, and how they hand it to Kokkos if not.

namespace stiva::detail {

/// Why a call cannot take Stiva's kernels, as STIVA_TRACE prints it. Empty if it can.
using Obstacle = std::string_view;

namespace obstacles {
inline constexpr Obstacle policy = "Stiva has no kernel for its kind of policy";
inline constexpr Obstacle result =
    "its result is not a variable, array, contiguous View or reducer of the functor's value type";
inline constexpr Obstacle value =
    "its value has a destructor, lacks a default constructor or assignment, is aligned beyond 64 bytes, or "
    "is an array in a scan";
inline constexpr Obstacle members =
    "Kokkos' versions disagree on whether its init, join or final counts; give them the usual parameters";
inline constexpr Obstacle large_value = "its value is larger than 512 bytes";
inline constexpr Obstacle capture = "its stream is capturing a graph";
inline constexpr Obstacle no_gain = "Kokkos' own loop is as fast for this value on this back end";
}  // namespace obstacles

/// The calls that had one function, label and obstacle.
struct CallRecord {
  std::string_view function;
  std::string label;
  Obstacle obstacle;
  std::size_t calls;
};

inline bool records_calls() { return settings().trace || settings().report; }

/// Counts a call for STIVA_REPORT. STIVA_TRACE prints the first of each record that has an obstacle. `site`
/// tells calls without a label apart.
STIVA_API void record_call(const char* function, const std::string& label, const void* site,
                           Obstacle obstacle);
STIVA_API std::vector<CallRecord> recorded_calls();

template <class Functor>
void record_call_of(const char* function, const std::string& label, Obstacle obstacle = {}) {
  static char site = 0;
  if (records_calls()) record_call(function, label, &site, obstacle);
}

/// Calls `work(launcher)`, or returns why it cannot. `work` must take all its workspace before its first
/// launch, so that nothing has run when memory runs out and Kokkos gets the call.
template <class Policy, class Functor, class Work>
Obstacle try_on_device(KernelEvent::Kind kind, const std::string& label, const Policy& policy,
                       const Functor& functor, const Work& work) {
  if (is_capturing(policy.space())) return obstacles::capture;
  try {
    const KernelEvent event(kind, label, policy, functor);
    Launcher launcher(policy.space());
    work(launcher);
    return {};
  } catch (const OutOfMemory&) {
    return "there is no memory for Stiva's workspace";
  }
}

/// Whether a bare count of this type may be past the index of Kokkos' own policy, which on a GPU has 32 bits.
template <class Exec, class Count, class Index = typename Kokkos::RangePolicy<Exec>::index_type>
inline constexpr bool may_exceed_index =
    sizeof(Index) < 8 &&
    (!std::is_integral_v<Count> || std::numeric_limits<Count>::digits > std::numeric_limits<Index>::digits);

/// Takes indices of 64 bits, and gives them to a generic or overloaded functor in the type that it expects.
template <class Functor, class Tag, class Index>
struct NarrowingFunctor : Functor {
  template <class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::int64_t wide, Rest&&... rest) const {
    auto index = static_cast<Index>(wide);
    call_with_tag<Tag>(static_cast<const Functor&>(*this), index, rest...);
  }
  template <class... Rest>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(std::conditional_t<std::is_void_v<Tag>, Functor*, Tag> /*tag*/,
                                              std::int64_t wide, Rest&&... rest) const {
    (*this)(wide, rest...);
  }
};

/// Calls `launch(policy, functor)`, with a 64-bit index if Kokkos would overflow the policy's. That costs one
/// more kernel to compile, so it is left out if `HasKernel` says that Stiva's own kernel takes such ranges.
template <bool HasKernel, class Policy, class Functor, class Launch>
void hand_to_kokkos(const char* function, Obstacle obstacle, const std::string& label, const Policy& policy,
                    const Functor& functor, const Launch& launch) {
  record_call_of<Functor>(function, label, obstacle);
  if (!is_near_index_limit(policy)) return launch(policy, functor);
  using Index = typename Policy::index_type;
  if constexpr (!HasKernel && sizeof(Index) < 8 && !std::is_final_v<Functor> && requires { policy.end(); }) {
    using Tag = typename Policy::work_tag;
    const Kokkos::RangePolicy<typename Policy::execution_space, Tag, typename Policy::launch_bounds,
                              typename Policy::schedule_type, Kokkos::IndexType<std::int64_t>>
        wide(policy.space(), policy.begin(), policy.end());
    // Kokkos may read the value's type from a lone operator.
    if constexpr (requires { &Functor::operator(); })
      launch(wide, functor);
    else
      launch(wide, NarrowingFunctor<Functor, Tag, Index>{functor});
  } else {
    refuse("stiva::" + std::string(function),
           "Kokkos would overflow its index type at the end of this range; use a wider IndexType");
  }
}

}  // namespace stiva::detail
