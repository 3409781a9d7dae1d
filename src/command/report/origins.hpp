// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "profiler/format/profile.hpp"

namespace stiva::profiler {

/// A call stack from the first frame outside Kokkos, Stiva, the GPU's libraries and the standard library.
struct Origin {
  std::vector<Frame> frames;  ///< that one, then its callers; empty when there is none
  std::string callee;         ///< the library's function that it called
  std::string wrapper{};      ///< after past_constructors: where() of the frame that makes the View

  /// "solver.cpp:17 in Solver::step", or as much of that as is known.
  std::string where() const;

  /// Starts at the caller of the constructors that it starts with, or of a helper of theirs. In a program
  /// whose array class wraps a View, that is the line that makes the array.
  Origin past_constructors() const;
};

Origin origin_of(const Profile& profile, Index stack);
/// Of each of its stacks.
std::vector<Origin> origins_of(const Profile& profile);

std::string describe_frame(const Frame& frame, bool with_directory);

}  // namespace stiva::profiler
