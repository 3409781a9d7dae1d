// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdlib>
#include <string>
#include <tuple>
#include <type_traits>

#include <gmock/gmock.h>
#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/device.hpp>

namespace stiva::test {

template <class Tuple>
struct AsTestTypes;
template <class... Exec>
struct AsTestTypes<std::tuple<Exec...>> {
  using type = testing::Types<Exec...>;
};

template <class Exec, class... Earlier>
using UnlessListed =
    std::conditional_t<(std::is_same_v<Exec, Earlier> || ...), std::tuple<>, std::tuple<Exec>>;

using DefaultExec = Kokkos::DefaultExecutionSpace;
using HostExec = Kokkos::DefaultHostExecutionSpace;
#ifdef KOKKOS_ENABLE_SERIAL
using SerialExec = Kokkos::Serial;
#else
using SerialExec = HostExec;
#endif

/// Every enabled back end: Kokkos allows one device, one parallel host and Serial.
using Backends = AsTestTypes<decltype(std::tuple_cat(
    std::declval<std::tuple<DefaultExec>>(), std::declval<UnlessListed<HostExec, DefaultExec>>(),
    std::declval<UnlessListed<SerialExec, DefaultExec, HostExec>>()))>::type;

struct BackendName {
  template <class Exec>
  static std::string GetName(int /*index*/) {
    return Exec::name();
  }
};

using detail::is_device;

/// A GPU needs long inputs to fill it. STIVA_TEST_SMALL shortens them for compute-sanitizer, which is slow.
template <class Exec>
int longest_input(int on_device, int on_host) {
  if (!is_device<Exec>) return on_host;
  return std::getenv("STIVA_TEST_SMALL") != nullptr ? on_device / 50 : on_device;
}
using detail::backend::has_events;
using detail::backend::is_native;

/// Matches a callable that throws Error with all of `words` in its message.
template <class Error, class... Words>
auto throws(const Words&... words) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(""), testing::HasSubstr(words)...));
}

}  // namespace stiva::test

/// Declares a typed suite over every back end; its tests know theirs as TypeParam. nvcc allows no
/// KOKKOS_LAMBDA in the body of a test, so kernels go in function templates beside it.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define STIVA_BACKEND_SUITE(Suite)        \
  template <class Exec>                   \
  struct Suite : public testing::Test {}; \
  TYPED_TEST_SUITE(Suite, stiva::test::Backends, stiva::test::BackendName)
// NOLINTEND(bugprone-macro-parentheses)
