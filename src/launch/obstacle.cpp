// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/launch/obstacle.hpp>

#include <cstdio>
#include <mutex>
#include <set>
#include <utility>

#include <stiva/detail/support/text.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

const char* reason_for(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::Policy:
      return "Stiva has no kernel for its kind of policy";
    case Obstacle::NoResult:
      return "it has no argument for the result";
    case Obstacle::ResultType:
      return "its result is not a variable, array, contiguous View or reducer of the functor's value type";
    case Obstacle::ValueType:
      return "its value has a destructor, lacks a default constructor or assignment, is aligned beyond 64 "
             "bytes, or is an array in a scan";
    case Obstacle::Members:
      return "Kokkos' versions disagree on whether its init, join or final counts; give them the usual "
             "parameters";
    case Obstacle::LargeValue:
      return "its value is larger than 512 bytes";
    case Obstacle::LaunchBounds:
      return "its policy has LaunchBounds";
    case Obstacle::Schedule:
      return "its policy asks for a dynamic schedule, or for tiles";
    case Obstacle::FewIndices:
      return "it has fewer than 256 indices per thread";
    case Obstacle::Setting:
      return "STIVA_REDUCE is kokkos, which is also the default on SYCL";
    case Obstacle::Capture:
      return "its stream is capturing a graph";
    case Obstacle::NoLabel:
      return "a tool is loaded, and only Kokkos can name it; give it a label";
    case Obstacle::Count:
      return "its count is beyond Kokkos' index type";
    case Obstacle::NothingToGain:
    case Obstacle::None:
      break;
  }
  return "Kokkos' own loop is as fast for this value on this back end";
}

}  // namespace

void trace_obstacle(const char* function, const std::string& label, const void* call, Obstacle obstacle) {
  struct Traced {
    std::mutex mutex;
    std::set<std::pair<std::string, const void*>> calls;
  };
  static Immortal<Traced> traced;
  const std::lock_guard lock(traced->mutex);
  if (!traced->calls.emplace(label, label.empty() ? call : function).second) return;
  std::fprintf(stderr, "stiva: %s %s goes to Kokkos: %s\n", function,
               label.empty() ? "without a label" : quote(label).c_str(), reason_for(obstacle));
}

}  // namespace stiva::detail
