// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <algorithm>
#include <optional>
#include <string>
#include <type_traits>

#include <stiva/buffer.hpp>
#include <stiva/deep_copy.hpp>
#include <stiva/detail/arguments/view_options.hpp>
#include <stiva/detail/copy/fill.hpp>
#include <stiva/detail/memory/view_owner.hpp>
#include <stiva/std_allocator.hpp>

// Plain managed Kokkos::Views whose memory comes from a pool. They may be returned, stored and used on any
// instance, and like any View they fence when their last copy ends.
//
// Each call takes the arguments of the call of Kokkos' that it replaces, and zeroes and waits as that does.
// In front of them may stand a stiva::Pool, and an instance, which only says where the work runs.

namespace stiva {
namespace detail {

/// The type that the arguments spell, unless the instance has another memory space than the default one.
template <class Exec, class DataType, class... Properties>
struct OwnedView {
  using Plain = Kokkos::View<DataType, Properties...>;
  using Lent = typename LentView<Exec, DataType, Properties...>::type;
  using type =
      std::conditional_t<std::is_same_v<typename Plain::memory_space, typename Lent::memory_space>, Plain,
                         Kokkos::View<DataType, typename Lent::array_layout, typename Lent::device_type,
                                      typename Plain::memory_traits>>;
};

template <class Exec, class View>
  requires Kokkos::is_view_v<View>
struct OwnedView<Exec, View> {
  using type = std::remove_const_t<View>;
};

template <class V>
concept DualViewKind = requires(V& dual) { dual.modify_host(); };

/// The instance that chooses the device of a pooled View.
template <class Exec>
const DeviceExec& device_or_default([[maybe_unused]] const Exec& exec) {
  if constexpr (is_device<Exec>)
    return exec;  // NOLINT(bugprone-return-const-ref-from-parameter): the one caller holds it
  else
    return default_instance();
}

struct PooledViews {
  template <class View, class Space = typename View::memory_space, class Options, class... Shape>
  static View make(const Options& options, const Label& label, const Shape&... shape) {
    const auto& exec = options.template instance<typename View::execution_space>();
    using Exec = std::remove_cvref_t<decltype(exec)>;
    using Value = ElementOf<View>;
    static_assert(can_lend<Exec, Space>, "stiva::pooled_view: device memory needs a device instance");
    copying::refuse_if_capturing("stiva::pooled_view", exec);

    const std::size_t bytes = bytes_for<View>(label, shape...);
    // In Kokkos a View of no elements is allocated too.
    const pool::Request request =
        buffer_request<View, Space>(label, std::max(bytes, sizeof(Value)), Allocator::Default);
    const BufferLoan loan = take_for_any_instance(
        device_or_default(exec), impl_of(options.pool != nullptr ? *options.pool : global_pool()),
        resource_of<Space>(), request);
    View view = ViewOwner<View>::adopt(wrap<View>(loan.memory, shape...), loan.state, true, options.pool);
    if constexpr (Options::zeroes) zero(exec, view, bytes);
    // Given no instance, Kokkos waits for a device even where it has nothing to zero.
    constexpr bool has_wait = Options::zeroes || (!Options::has_instance && !is_host_accessible<Space>);
    if (has_wait && options.waits) exec.fence("stiva::pooled_view");
    return view;
  }

  template <class... Type, class Options, class... Shape>
  static auto create(const Options& options, const Label& label, const Shape&... shape) {
    using Exec = typename Options::template ExecOr<DeviceExec>;
    return make<typename OwnedView<Exec, Type...>::type>(options, label, shape...);
  }

  template <class Exec, class View>
  static void zero(const Exec& exec, const View& fresh, std::size_t bytes) {
    static_assert(std::is_default_constructible_v<ElementOf<View>>,
                  "stiva: values with no default constructor need Kokkos::WithoutInitializing");
    fill<typename View::memory_space>(exec, array_of(fresh).data, bytes, ElementOf<View>{});
  }

  /// Throws, as making the View would, if the arguments are no shape.
  template <class View, class... Arguments>
  static bool has_shape(const View& view, const Label& label, const Arguments&... arguments) {
    static_assert(!std::is_const_v<typename View::value_type>,
                  "stiva::pooled_resize and pooled_realloc: the View's values must not be const");
    const bool needs_memory = bytes_for<View>(label, arguments...) > 0;
    const Shape now = shape_of(view), wanted = shape_of(wrap<View>(nullptr, arguments...));
    const bool has_strides = std::is_same_v<typename View::array_layout, Kokkos::LayoutStride>;
    return same_extents(now, wanted) && (!needs_memory || view.data() != nullptr) &&
           (!has_strides || std::equal(now.stride, now.stride + now.rank, wanted.stride));
  }

  template <class Options, class View, class... Shape>
  static void resize(const Options& options, View& view, const Shape&... shape) {
    const auto& exec = options.template instance<typename View::execution_space>();
    using Exec = std::remove_cvref_t<decltype(exec)>;
    const std::string label = view.label();
    if (has_shape(view, label, shape...)) return;
    const View resized = make<View>(options.with(exec).with(Kokkos::WithoutInitializing), label, shape...);
    Array to = array_of(resized), from = array_of(view);
    for (int d = 0; d < to.shape.rank; ++d)
      to.shape.extent[d] = from.shape.extent[d] = std::min(to.shape.extent[d], from.shape.extent[d]);
    const bool keeps_values = from.data != nullptr;
    if constexpr (Options::zeroes) {
      if (!keeps_values || !same_extents(to.shape, shape_of(resized)))
        zero(exec, resized, bytes_for<View>(label, shape...));
    }
    constexpr bool is_reachable = Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible;
    if (keeps_values) copying::EngineFor<Exec>::clone(exec, is_reachable, to, from);
    if (options.waits) Kokkos::fence(copying::fence_name);
    view = resized;
  }

  template <class Options, class View, class... Shape>
  static void realloc(const Options& options, View& view, const Shape&... shape) {
    const std::string label = view.label();
    if (!has_shape(view, label, shape...)) {
      view = View();
      view = make<View>(options, label, shape...);
    } else if constexpr (Options::zeroes) {
      // It may be a part of another View, with gaps that must stay.
      const auto& exec = options.template instance<typename View::execution_space>();
      const auto zero_in_place = [&] { stiva::deep_copy(exec, view, ElementOf<View>{}); };
      options.waits ? copying::between_fences(zero_in_place) : zero_in_place();
    }
  }

  /// Resizes if `Keeps`, and else reallocates. The View stays in its pool unless another is named.
  template <bool Keeps, class Options, class View, class... Shape>
  static void reshape(Options options, View& view, const Shape&... shape) {
    static_assert(
        Kokkos::is_view_v<View> && !std::is_const_v<View>,
        "stiva::pooled_resize and pooled_realloc take a Kokkos::View or a DualView that is not const, "
        "and no OffsetView or DynRankView");
    const std::optional<Pool> own_pool = ViewOwner<View>::pool_of(view);
    if (options.pool == nullptr && own_pool) options.pool = &*own_pool;
    if constexpr (Keeps)
      resize(options, view, shape...);
    else
      realloc(options, view, shape...);
  }

  /// As in Kokkos, a resize keeps the values on the side that is up to date, or on the device's if it is
  /// given an instance, and marks that side as modified.
  template <bool Keeps, class Options, DualViewKind Dual, class... Shape>
  static void reshape(Options options, Dual& dual, const Shape&... shape) {
    typename Dual::t_dev device = dual.view_device();
    typename Dual::t_host host = dual.view_host();
    const bool is_in_place = has_shape(device, device.label(), shape...);
    if constexpr (Keeps && Options::has_instance) dual.sync_device(*options.exec);
    if (is_in_place && Keeps) return;
    const bool is_host_newer = Keeps && dual.need_sync_device();
    if (!Keeps && !is_in_place) dual = Dual();
    if constexpr (is_host_accessible<typename Dual::t_dev::memory_space>) {
      host = {};
      reshape<Keeps>(options, device, shape...);
      host = device;
    } else {
      // The instance serves the device's side alone, and the stale side needs no values.
      const ViewOptions<void, void, Options::zeroes> on_host{nullptr, true, options.pool};
      is_host_newer ? reshape<false>(options, device, shape...) : reshape<Keeps>(options, device, shape...);
      is_host_newer ? reshape<true>(on_host, host, shape...) : reshape<false>(on_host, host, shape...);
    }
    if (is_in_place) return dual.clear_sync_state();
    dual = Dual(device, host);
    if constexpr (Keeps) is_host_newer ? dual.modify_host() : dual.modify_device();
  }

  template <class Options, AnyView View>
  static auto mirror(const Options& options, const View& view, std::string label = "") {
    using Space = typename Options::template SpaceOr<Kokkos::HostSpace>;
    using To = typename Space::memory_space;
    using From = typename View::memory_space;
    using Nearest =
        std::conditional_t<is_host_accessible<To> && is_host_accessible<From>, HostExec, DeviceExec>;
    const auto& exec = options.template instance<Nearest>();
    using Engine = copying::EngineFor<std::remove_cvref_t<decltype(exec)>>;
    const char* const caller = "stiva::pooled_mirror";
    copying::refuse_if_capturing(caller, exec);
    if (options.waits) Kokkos::fence(copying::fence_name);
    if constexpr (std::is_same_v<To, From>) {
      return view;
    } else {
      constexpr bool is_pinned = std::is_same_v<To, Kokkos::HostSpace>;
      using Mirror =
          Kokkos::View<typename PlainView<View>::non_const_data_type, typename View::array_layout, Space>;
      if (label.empty()) label = options.label.empty() ? view.label() : std::string(options.label);
      auto mirror = with_kind_of(
          view, make<Mirror, std::conditional_t<is_pinned, PinnedSpace, To>>(
                    options.with(exec).with(Kokkos::WithoutInitializing), label, packed_layout(view)));
      Engine::copy(caller, exec, is_pinned ? copying::pinned_operand_of(mirror) : copying::operand_of(mirror),
                   copying::operand_of(view));
      // Kokkos' mirror in HostSpace is not pinned, so a copy into it never returns early.
      if (options.waits || is_pinned) Engine::wait(caller, exec);
      return mirror;
    }
  }
};

}  // namespace detail

/// What pooled_view<Type...> returns under an Exec. Unless `Type...` names a memory space, it is in Exec's.
template <class Exec, class... Type>
using PooledView = typename detail::OwnedView<Exec, Type...>::type;

/// As the View's constructor: zeroed, and done when it returns. `Type...` and `shape` are as for
/// ScratchLock::view. A View of no elements is allocated, as in Kokkos, and counts as one element. Throws
/// std::invalid_argument, OutOfMemory or MisuseError.
///
/// The last copy may end on any thread, after the stream of a given instance was destroyed, or after
/// Kokkos::finalize, which takes the memory back.
template <class... Type, class... Shape>
[[nodiscard]] auto pooled_view(const Label& label, const Shape&... shape) {
  return detail::PooledViews::create<Type...>(detail::ViewOptions<>(), label, shape...);
}

/// With one option in front: an instance, a Pool or Kokkos::WithoutInitializing.
template <class... Type, detail::SimpleOption Option, class... Shape>
[[nodiscard]] auto pooled_view(const Option& option, const Label& label, const Shape&... shape) {
  return detail::PooledViews::create<Type...>(detail::ViewOptions<>().with(option), label, shape...);
}

/// With two of those options.
template <class... Type, detail::SimpleOption First, detail::SimpleOption Second, class... Shape>
[[nodiscard]] auto pooled_view(const First& first, const Second& second, const Label& label,
                               const Shape&... shape) {
  return detail::PooledViews::create<Type...>(detail::ViewOptions<>().with(first).with(second), label,
                                              shape...);
}

/// With Kokkos::view_alloc. If that names an instance, the zeroing is queued on it and the call does not
/// wait.
template <class... Type, detail::ViewAlloc Properties, class... Shape>
[[nodiscard]] auto pooled_view(const Properties& properties, const Shape&... shape) {
  const auto options = detail::ViewOptions<>().with(properties);
  return detail::PooledViews::create<Type...>(options, options.label, shape...);
}

/// With Kokkos::view_alloc, from another pool than the global one.
template <class... Type, detail::ViewAlloc Properties, class... Shape>
[[nodiscard]] auto pooled_view(const Pool& pool, const Properties& properties, const Shape&... shape) {
  const auto options = detail::ViewOptions<>().with(pool).with(properties);
  return detail::PooledViews::create<Type...>(options, options.label, shape...);
}

/// Short for pooled_view(Kokkos::view_alloc(exec, label), shape...): it queues the zeroing on `exec`, and
/// does not wait. Another instance must wait for `exec` before it uses the View.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] PooledView<Exec, Type...> pooled_zeros(const Exec& exec, const Label& label,
                                                     const Shape&... shape) {
  return detail::PooledViews::create<Type...>(detail::ViewOptions<Exec>{&exec, false}, label, shape...);
}

/// As Kokkos::resize([options,] view, extents or layout), for any managed View or a DualView: keeps the label
/// and the values, and zeroes the rest. If it throws, the View is as it was. The View stays in its pool
/// unless another is named. A DualView whose extents change gets new modification flags, in one small
/// allocation from Kokkos, and its older copies do not share them.
template <class... Arguments>
void pooled_resize(Arguments&&... arguments) {
  detail::with_options(
      [](const auto& options, auto& view, const auto&... shape) {
        detail::PooledViews::reshape<true>(options, view, shape...);
      },
      detail::ViewOptions<>(), std::forward<Arguments>(arguments)...);
}

/// As Kokkos::realloc([options,] view, extents or layout): keeps the label, lets go of the memory before it
/// takes more, and zeroes all. If the shape is the same it zeroes in place, which copies of the View see, and
/// on both sides of a DualView. After OutOfMemory the View is empty. Pools and flags are as for
/// pooled_resize.
template <class... Arguments>
void pooled_realloc(Arguments&&... arguments) {
  detail::with_options(
      [](const auto& options, auto& view, const auto&... shape) {
        detail::PooledViews::reshape<false>(options, view, shape...);
      },
      detail::ViewOptions<>(), std::forward<Arguments>(arguments)...);
}

/// As Kokkos::create_mirror_view_and_copy([memory space or view_alloc,] view [, label]): the View itself if
/// it is in that space, and otherwise a copy. The space is HostSpace unless named, and a copy there is
/// pinned. The copy of a strided View has no gaps.
template <class... Arguments>
[[nodiscard]] auto pooled_mirror(const Arguments&... arguments) {
  return detail::with_options([](const auto&... all) { return detail::PooledViews::mirror(all...); },
                              detail::ViewOptions<>(), arguments...);
}

}  // namespace stiva
