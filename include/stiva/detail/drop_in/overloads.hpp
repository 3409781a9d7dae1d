// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <utility>

#include <stiva/detail/drop_in/calls.hpp>
#include <stiva/detail/drop_in/records.hpp>

// Stiva's overloads of Kokkos' own names. Each has the parameters of one of Kokkos' and outranks it, by being
// more specialized or else more constrained. That rests on how Kokkos declares its own, so each form is first
// tried on a probe. If one does not win, none takes part, and the program is Kokkos' as before.

namespace stiva::detail::drop_in {

/// The functor and the value of the probes.
struct Probe {};

/// Whether Stiva's overloads win. It is defined after the probes, and is true for the probes themselves.
template <class T>
struct Outranks;
template <>
struct Outranks<Probe> : std::true_type {};

/// While the probes run, overload resolution tries their other arguments as the functor too. The first two
/// tests reject those, because Outranks is not yet defined for them.
template <class Functor>
concept Enabled =
    std::is_class_v<Functor> && !Kokkos::is_execution_policy<Functor>::value && Outranks<Functor>::value;

/// The overloads' return type: void, but Probe for a probe, which can so tell that Stiva's overload was
/// chosen.
template <class T>
using Void = std::conditional_t<std::is_same_v<T, Probe>, Probe, void>;

/// Not a range inside a kernel, which Kokkos 5 can spell as a RangePolicy too.
template <class Policy>
concept HostPolicy = Kokkos::is_execution_policy<Policy>::value && requires(const Policy& policy) {
  requires Kokkos::is_execution_space_v<std::remove_cvref_t<decltype(policy.space())>>;
};

/// A result that Kokkos takes by const reference. It takes any other by reference.
template <class R>
concept Handle = Kokkos::is_view<R>::value || Kokkos::is_reducer<R>::value || std::is_pointer_v<R>;
template <class R>
concept Variable = !Handle<R>;

/// A View that Stiva can copy, and that may have gaps or another layout.
template <class View, class Layout = typename View::array_layout>
concept MayBeStrided =
    Outranks<ElementOf<View>>::value && Poolable<ElementOf<View>> && !View::memory_traits::is_atomic &&
    (std::same_as<Layout, Kokkos::LayoutStride> ||
     (View::rank() > 1 &&
      (std::same_as<Layout, Kokkos::LayoutLeft> || std::same_as<Layout, Kokkos::LayoutRight>)));

template <class To, class Exec = typename To::execution_space>
concept Fillable =
    MayBeStrided<To> && !std::is_const_v<typename To::value_type> && Kokkos::is_execution_space_v<Exec> &&
    bool(Kokkos::SpaceAccessibility<Exec, typename To::memory_space>::accessible);

/// Between memory spaces Kokkos refuses strided copies, and that error must stay.
template <class To, class From, class Exec = typename To::execution_space>
concept Copyable = Fillable<To, Exec> && MayBeStrided<From> && To::rank() == From::rank() &&
                   std::same_as<ElementOf<To>, ElementOf<From>> &&
                   std::same_as<typename To::memory_space, typename From::memory_space>;

template <class View>
concept OnDevice = !is_host_accessible<typename View::memory_space>;
template <class View>
concept InHostSpace = std::same_as<typename View::memory_space, Kokkos::HostSpace>;

/// A View whose bytes Stiva may send from one memory to the other.
template <class From, class Exec = DeviceExec>
concept Sendable = std::same_as<Exec, DeviceExec> && Outranks<ElementOf<From>>::value &&
                   Poolable<ElementOf<From>> && std::is_void_v<typename From::traits::specialize>;

/// A probe of rank 0 stands in for a device's View, in any build.
template <class From, class Exec = DeviceExec>
concept Readable =
    (From::rank() == 0) && (OnDevice<From> || std::same_as<ElementOf<From>, Probe>) && Sendable<From, Exec>;

template <class To, class From, class Exec = DeviceExec>
concept Transferable =
    std::same_as<typename To::value_type, ElementOf<From>> && To::rank() == From::rank() &&
    (To::rank() <= 1 || std::same_as<typename To::array_layout, typename From::array_layout>) &&
    ((InHostSpace<To> && OnDevice<From>) || (OnDevice<To> && InHostSpace<From>)) && Sendable<From, Exec>;

template <class To, class From, class Exec = DeviceExec>
concept ReadableInto = InHostSpace<To> && To::rank() == 0 &&
                       std::same_as<typename To::value_type, ElementOf<From>> && Readable<From, Exec>;

namespace overloads {

using Kokkos::View;
using std::size_t;
using std::string;

template <template <class...> class Policy, class... P, Enabled F, Variable R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const string& label, const Policy<P...>& policy, const F& f, R& result) {
  return drop_in::reduce(label, policy, f, result);
}
template <template <class...> class Policy, class... P, Enabled F, Variable R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const Policy<P...>& policy, const F& f, R& result) {
  return drop_in::reduce("", policy, f, result);
}
template <Enabled F, Variable R>
Void<F> parallel_reduce(const string& label, const size_t& count, const F& f, R& result) {
  return drop_in::reduce(label, range_of<F>(count), f, result);
}
template <Enabled F, Variable R>
Void<F> parallel_reduce(const size_t& count, const F& f, R& result) {
  return drop_in::reduce("", range_of<F>(count), f, result);
}

template <template <class...> class Policy, class... P, Enabled F, Handle R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const string& label, const Policy<P...>& policy, const F& f, const R& result) {
  return drop_in::reduce(label, policy, f, result);
}
template <template <class...> class Policy, class... P, Enabled F, Handle R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const Policy<P...>& policy, const F& f, const R& result) {
  return drop_in::reduce("", policy, f, result);
}
template <Enabled F, Handle R>
Void<F> parallel_reduce(const string& label, const size_t& count, const F& f, const R& result) {
  return drop_in::reduce(label, range_of<F>(count), f, result);
}
template <Enabled F, Handle R>
Void<F> parallel_reduce(const size_t& count, const F& f, const R& result) {
  return drop_in::reduce("", range_of<F>(count), f, result);
}

template <template <class...> class Policy, class... P, Enabled F, class A, class B, class... R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const string& label, const Policy<P...>& policy, const F& f, A&& a, B&& b,
                        R&&... rest) {
  return drop_in::reduce(label, policy, f, std::forward<A>(a), std::forward<B>(b), std::forward<R>(rest)...);
}
template <template <class...> class Policy, class... P, Enabled F, class A, class B, class... R>
  requires HostPolicy<Policy<P...>>
Void<F> parallel_reduce(const Policy<P...>& policy, const F& f, A&& a, B&& b, R&&... rest) {
  return drop_in::reduce("", policy, f, std::forward<A>(a), std::forward<B>(b), std::forward<R>(rest)...);
}
template <Enabled F, class A, class B, class... R>
Void<F> parallel_reduce(const string& label, size_t count, const F& f, A&& a, B&& b, R&&... rest) {
  return drop_in::reduce(label, range_of<F, 2>(count), f, std::forward<A>(a), std::forward<B>(b),
                         std::forward<R>(rest)...);
}
template <Enabled F, class A, class B, class... R>
Void<F> parallel_reduce(size_t count, const F& f, A&& a, B&& b, R&&... rest) {
  return drop_in::reduce("", range_of<F, 2>(count), f, std::forward<A>(a), std::forward<B>(b),
                         std::forward<R>(rest)...);
}

template <class... P, Enabled F>
  requires HostPolicy<Kokkos::RangePolicy<P...>>
Void<F> parallel_scan(const string& label, const Kokkos::RangePolicy<P...>& policy, const F& f) {
  return drop_in::scan(label, policy, f);
}
template <class... P, Enabled F>
  requires HostPolicy<Kokkos::RangePolicy<P...>>
Void<F> parallel_scan(const Kokkos::RangePolicy<P...>& policy, const F& f) {
  return drop_in::scan("", policy, f);
}
template <Enabled F>
Void<F> parallel_scan(const string& label, size_t count, const F& f) {
  return drop_in::scan(label, range_of<F>(count), f);
}
template <Enabled F>
Void<F> parallel_scan(size_t count, const F& f) {
  return drop_in::scan("", range_of<F>(count), f);
}

template <class... P, Enabled F, class R>
  requires HostPolicy<Kokkos::RangePolicy<P...>>
Void<F> parallel_scan(const string& label, const Kokkos::RangePolicy<P...>& policy, const F& f, R& total) {
  return drop_in::scan(label, policy, f, total);
}
template <class... P, Enabled F, class R>
  requires HostPolicy<Kokkos::RangePolicy<P...>>
Void<F> parallel_scan(const Kokkos::RangePolicy<P...>& policy, const F& f, R& total) {
  return drop_in::scan("", policy, f, total);
}
template <Enabled F, class R>
Void<F> parallel_scan(const string& label, size_t count, const F& f, R& total) {
  return drop_in::scan(label, range_of<F>(count), f, total);
}
template <Enabled F, class R>
Void<F> parallel_scan(size_t count, const F& f, R& total) {
  return drop_in::scan("", range_of<F>(count), f, total);
}

template <class T, class... P, class S, class... Q>
  requires Copyable<View<T*, P...>, View<S*, Q...>>
Void<ElementOf<View<T*, P...>>> deep_copy(const View<T*, P...>& to, const View<S*, Q...>& from) {
  return drop_in::copy(to, from);
}
template <class Exec, class T, class... P, class S, class... Q>
  requires Copyable<View<T*, P...>, View<S*, Q...>, Exec>
Void<ElementOf<View<T*, P...>>> deep_copy(const Exec& exec, const View<T*, P...>& to,
                                          const View<S*, Q...>& from) {
  return drop_in::copy(to, from, exec);
}
template <class T, class... P>
  requires Fillable<View<T*, P...>>
Void<ElementOf<View<T*, P...>>> deep_copy(const View<T*, P...>& to,
                                          typename Kokkos::ViewTraits<T*, P...>::const_value_type& value) {
  return drop_in::copy(to, value);
}
template <class Exec, class T, class... P>
  requires Fillable<View<T*, P...>, Exec>
Void<ElementOf<View<T*, P...>>> deep_copy(const Exec& exec, const View<T*, P...>& to,
                                          typename Kokkos::ViewTraits<T*, P...>::const_value_type& value) {
  return drop_in::copy(to, value, exec);
}

template <class T, class... P, class S, class... Q>
  requires Transferable<View<T*, P...>, View<S*, Q...>>
void deep_copy(const View<T*, P...>& to, const View<S*, Q...>& from) {
  drop_in::transfer(to, from);
}
template <class Exec, class T, class... P, class S, class... Q>
  requires Transferable<View<T*, P...>, View<S*, Q...>, Exec>
void deep_copy(const Exec& exec, const View<T*, P...>& to, const View<S*, Q...>& from) {
  drop_in::transfer(to, from, exec);
}

// A View of rank 0 has no T* to be more specialized by, so these name its first property, or none.

template <class T, class P0, class... P, class S, class... Q>
  requires ReadableInto<View<T, P0, P...>, View<S, Q...>>
Void<T> deep_copy(const View<T, P0, P...>& to, const View<S, Q...>& from) {
  return drop_in::transfer(to, from);
}
template <class Exec, class T, class P0, class... P, class S, class... Q>
  requires ReadableInto<View<T, P0, P...>, View<S, Q...>, Exec>
Void<T> deep_copy(const Exec& exec, const View<T, P0, P...>& to, const View<S, Q...>& from) {
  return drop_in::transfer(to, from, exec);
}
template <class S>
  requires Readable<View<S>>
Void<S> deep_copy(typename Kokkos::ViewTraits<S>::non_const_value_type& to, const View<S>& from) {
  return drop_in::transfer(to, from);
}
template <class Exec, class S>
  requires Readable<View<S>, Exec>
Void<S> deep_copy(const Exec& exec, typename Kokkos::ViewTraits<S>::non_const_value_type& to,
                  const View<S>& from) {
  return drop_in::transfer(to, from, exec);
}
template <class S, class Q0, class... Q>
  requires Readable<View<S, Q0, Q...>>
Void<S> deep_copy(typename Kokkos::ViewTraits<S, Q0, Q...>::non_const_value_type& to,
                  const View<S, Q0, Q...>& from) {
  return drop_in::transfer(to, from);
}
template <class Exec, class S, class Q0, class... Q>
  requires Readable<View<S, Q0, Q...>, Exec>
Void<S> deep_copy(const Exec& exec, typename Kokkos::ViewTraits<S, Q0, Q...>::non_const_value_type& to,
                  const View<S, Q0, Q...>& from) {
  return drop_in::transfer(to, from, exec);
}

template <std::invocable Hook>
void push_finalize_hook(Hook hook) {
  drop_in::push_hook(std::move(hook));
}

}  // namespace overloads

namespace probes {

using Kokkos::deep_copy, Kokkos::parallel_reduce, Kokkos::parallel_scan;
using overloads::deep_copy, overloads::parallel_reduce, overloads::parallel_scan;

/// `Start` is a policy or a count, after a label or none.
template <class... Start>
concept WinsLoops = requires(const Start&... start, const Probe functor, int variable, int* const handle) {
  { parallel_reduce(start..., functor, variable) } -> std::same_as<Probe>;
  { parallel_reduce(start..., functor, handle) } -> std::same_as<Probe>;
  { parallel_reduce(start..., functor, variable, variable) } -> std::same_as<Probe>;
  { parallel_scan(start..., functor) } -> std::same_as<Probe>;
  { parallel_scan(start..., functor, variable) } -> std::same_as<Probe>;
};

template <class... Exec>
concept WinsCopies = requires(const Exec&... exec, const Kokkos::View<Probe**> view, const Probe value) {
  { deep_copy(exec..., view, view) } -> std::same_as<Probe>;
  { deep_copy(exec..., view, value) } -> std::same_as<Probe>;
};

template <class... Exec>
concept WinsReads = requires(const Exec&... exec, const Kokkos::View<Probe> plain,
                             const Kokkos::View<Probe, Kokkos::HostSpace> placed, Probe variable) {
  { deep_copy(exec..., placed, plain) } -> std::same_as<Probe>;
  { deep_copy(exec..., variable, plain) } -> std::same_as<Probe>;
  { deep_copy(exec..., variable, placed) } -> std::same_as<Probe>;
};

inline constexpr bool all_win = WinsLoops<std::size_t> && WinsLoops<std::string, std::size_t> &&
                                WinsLoops<Kokkos::RangePolicy<>> &&
                                WinsLoops<std::string, Kokkos::RangePolicy<>> && WinsCopies<> &&
                                WinsCopies<DeviceExec> && WinsReads<> && WinsReads<DeviceExec>;

}  // namespace probes

template <class T>
struct Outranks : std::bool_constant<probes::all_win> {};

[[maybe_unused]] static const bool is_checked = probes::all_win || report_changed_kokkos(KOKKOS_VERSION);

}  // namespace stiva::detail::drop_in

namespace Kokkos {
using stiva::detail::drop_in::overloads::deep_copy;
using stiva::detail::drop_in::overloads::parallel_reduce;
using stiva::detail::drop_in::overloads::parallel_scan;
using stiva::detail::drop_in::overloads::push_finalize_hook;
}  // namespace Kokkos
