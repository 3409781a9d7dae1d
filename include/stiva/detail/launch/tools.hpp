// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

#include <Kokkos_Core.hpp>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/errors.hpp>

// Shows Kokkos Tools a reduction or a scan as Kokkos would: one kernel of that kind and name, whatever Stiva
// launches for it. That takes two classes of Kokkos' private interface. If a Kokkos lacks them, or has
// changed them, tools see Stiva's own launches instead.

namespace stiva::detail::missing {
template <class...>
struct ParallelFor {};
template <class...>
struct ParallelConstructName {};
}  // namespace stiva::detail::missing

namespace Kokkos::Impl {
using namespace stiva::detail::missing;  // found only where Kokkos has no such name
}

namespace stiva::detail {

template <class Kernel, class Policy>
concept CanLaunchWithoutTools = requires(const Kernel& kernel, const Policy& policy) {
  Kokkos::Impl::ParallelFor<Kernel, Policy>(kernel, policy).execute();
};

/// The name that Kokkos would give this functor's kernel. Without a tool it is just the label.
template <class Functor, class Policy>
std::string kernel_name(const std::string& label) {
  using Name = Kokkos::Impl::ParallelConstructName<Functor, typename Policy::work_tag>;
  if constexpr (requires { Name(label).get(); }) {
    if (Kokkos::Tools::profileLibraryLoaded()) return Name(label).get();
  }
  return label;
}

/// While it lives, tools see one kernel, and none of those that this thread starts with launch_kernel.
class STIVA_API KernelEvent {
 public:
  enum class Kind { Reduce, Scan };

  template <class Functor, class Policy>
  KernelEvent(Kind kind, const std::string& label, const Policy& policy, const Functor& /*functor*/)
      : kind_(kind) {
    if (CanLaunchWithoutTools<void (*)(int), Kokkos::RangePolicy<HostExec>> &&
        Kokkos::Tools::profileLibraryLoaded())
      begin(kernel_name<Functor, Policy>(label), Kokkos::Tools::Experimental::device_id(policy.space()));
  }
  KernelEvent(const KernelEvent&) = delete;
  ~KernelEvent() {
    if (has_begun_) end();
  }

  static bool is_open();

 private:
  void begin(const std::string& name, std::uint32_t device);
  void end() const;

  Kind kind_;
  bool has_begun_ = false;
  std::uint64_t id_ = 0;
};

template <class Policy, class Kernel>
void launch_kernel(const std::string& label, const Policy& policy, const Kernel& kernel) {
  if constexpr (CanLaunchWithoutTools<Kernel, Policy>) {
    if (KernelEvent::is_open()) return Kokkos::Impl::ParallelFor<Kernel, Policy>(kernel, policy).execute();
  }
  Kokkos::parallel_for(label, policy, kernel);
}

}  // namespace stiva::detail
