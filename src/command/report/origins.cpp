// SPDX-License-Identifier: Apache-2.0
#include "command/report/origins.hpp"

#include <algorithm>
#include <initializer_list>

#include <fmt/core.h>

namespace stiva::profiler {
namespace {

constexpr std::size_t max_callers = 24;

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// An inlined or a static function may have no namespace in its name, so files and modules count too.
bool is_library(const Frame& frame) {
  const auto is_under = [&](std::string_view directory) {
    return frame.file.find(directory) != std::string::npos;
  };
  const bool is_runtime_call =
      frame.file.empty() &&
      starts_with_any(frame.function, {"cuda", "cusparse", "cublas", "hipMalloc", "hipHost"});
  return is_runtime_call ||
         starts_with_any(
             frame.function,
             {"Kokkos::", "KokkosKernels::", "KokkosSparse::", "KokkosBlas::", "KokkosGraph::",
              "KokkosLapack::", "stiva::", "std::", "__gnu_cxx::", "thrust::", "cub::", "cuda::", "rocprim::",
              "hipcub::", "sycl::", "oneapi::", "operator new", "libcudart_", "__cudart"}) ||
         starts_with_any(frame.module, {"libkokkos",    "libtrilinos_kokkos",
                                        "libstiva",     "libstdc++",
                                        "libc++",       "libgomp",
                                        "libomp",       "libcuda",
                                        "libnvidia",    "libcublas",
                                        "libcusparse",  "libcusolver",
                                        "libcufft",     "libamdhip",
                                        "libhsa-",      "librocblas",
                                        "librocsparse", "librocsolver",
                                        "librocfft",    "libhipblas",
                                        "libhipsparse", "libhipsolver",
                                        "libhipfft",    "libsycl",
                                        "libiomp",      "libasan",
                                        "libtsan"}) ||
         starts_with_any(file_name(frame.file),
                         {"Kokkos_", "KokkosSparse_", "KokkosKernels_", "KokkosBlas"}) ||
         std::ranges::any_of(Words{"/include/c++/", "/include/stiva/", "/thrust/", "/cub/", "/rocprim/",
                                   "/hipcub/", "/include/hip/"},
                             is_under);
}

/// "ns::Array::Array"; template arguments are gone by now.
bool is_constructor(const Frame& frame) {
  const std::size_t last = frame.function.rfind("::");
  if (last == std::string::npos) return false;
  const std::string name = frame.function.substr(last);
  return ("::" + frame.function).ends_with(name + name);
}

}  // namespace

std::string describe_frame(const Frame& frame, bool with_directory) {
  if (frame.file.empty() && frame.function.empty())
    return fmt::format("{}+{:#x}", frame.module, frame.offset);
  if (frame.file.empty()) return frame.function;
  return fmt::format("{}:{}{}{}", with_directory ? frame.file : file_name(frame.file), frame.line,
                     frame.function.empty() ? "" : " in ", frame.function);
}

std::vector<Origin> origins_of(const Profile& profile) {
  std::vector<Origin> origins;
  origins.reserve(profile.stacks.size());
  for (Index stack = 0; stack < profile.stacks.size(); ++stack) origins.push_back(origin_of(profile, stack));
  return origins;
}

std::string Origin::where() const { return frames.empty() ? "" : describe_frame(frames.front(), false); }

Origin Origin::past_constructors() const {
  constexpr std::ptrdiff_t most_helpers = 1;
  const auto first = std::ranges::find_if(frames, is_constructor);
  const auto caller = std::find_if_not(first, frames.end(), is_constructor);
  if (first - frames.begin() > most_helpers || caller == frames.end()) return *this;
  return {{caller, frames.end()}, std::prev(caller)->function, where()};
}

Origin origin_of(const Profile& profile, Index stack) {
  Origin origin;
  for (const Index index : profile.stacks[stack]) {
    const Frame& frame = profile.frames[index];
    if (!is_library(frame)) {
      if (origin.frames.size() > max_callers || frame.function == "_start") break;
      origin.frames.push_back(frame);
    } else if (origin.frames.empty() && !frame.function.empty()) {
      origin.callee = frame.function;
    }
  }
  return origin;
}

}  // namespace stiva::profiler
