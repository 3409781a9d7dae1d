// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/shape.hpp>
#include <stiva/detail/layout/value_types.hpp>
#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/label.hpp>

// From a View type and its constructor's arguments to the memory that it needs.
namespace stiva::detail {

template <class T>
concept ExtentArgument = std::is_convertible_v<T, std::size_t> && !std::is_floating_point_v<T>;

template <class T>
concept SpaceLike = requires { typename T::memory_space; };

template <class Traits>
using UnmanagedWith = Kokkos::MemoryTraits<unsigned{Kokkos::Unmanaged} |
                                           (Traits::is_random_access ? unsigned{Kokkos::RandomAccess} : 0U) |
                                           (Traits::is_atomic ? unsigned{Kokkos::Atomic} : 0U) |
                                           (Traits::is_restrict ? unsigned{Kokkos::Restrict} : 0U) |
                                           (Traits::is_aligned ? unsigned{Kokkos::Aligned} : 0U)>;

/// The type of a scratch View. It is unmanaged, in the instance's space unless the properties name another.
/// A whole View type in place of the data type is kept as it is.
template <class Exec, class DataType, class... Properties>
struct LentView {
  using Asked = Kokkos::ViewTraits<DataType, Properties...>;
  static constexpr bool names_space = (SpaceLike<Properties> || ...);
  static constexpr bool names_layout = (Kokkos::is_array_layout_v<Properties> || ...);
  using type =
      Kokkos::View<DataType,
                   std::conditional_t<names_layout || names_space, typename Asked::array_layout,
                                      typename Exec::array_layout>,
                   std::conditional_t<names_space, typename Asked::device_type, typename Exec::device_type>,
                   UnmanagedWith<typename Asked::memory_traits>>;
};

template <class Exec, class View>
  requires Kokkos::is_view_v<View>
struct LentView<Exec, View> {
  using type = std::remove_const_t<View>;
};

template <class Exec, class View>
  requires(OffsetViewKind<View> || DynRankViewKind<View>)
struct LentView<Exec, View> {
  static_assert(Kokkos::is_view_v<View>,
                "stiva: ask for a Kokkos::View, and make the OffsetView or DynRankView from it");
  using type = PlainView<View>;
};

/// One dimension of a requested View. Signed, so that a negative argument shows as one.
struct RequestedDimension {
  std::int64_t extent;
  std::int64_t fixed;  ///< by the View's type, or -1
  std::int64_t stride = 0;
};

/// Throws std::invalid_argument that says what is wrong with the dimensions.
[[noreturn]] STIVA_API void throw_bad_shape(const Label& label,
                                            std::span<const RequestedDimension> dimensions,
                                            std::size_t element_size);
/// Throws std::invalid_argument for an extent in a place that the View does not have.
[[noreturn]] STIVA_API void throw_extra_extent(const Label& label, std::size_t rank, std::size_t place,
                                               std::int64_t extent);
/// The bytes from the first element to the end of the last. Throws like throw_bad_shape.
STIVA_API std::size_t strided_bytes(const Label& label, std::span<const RequestedDimension> dimensions,
                                    std::size_t element_size);

template <class View>
using RequestedDimensions = std::array<RequestedDimension, View::rank()>;

template <class View>
constexpr RequestedDimensions<View> fixed_dimensions() {
  RequestedDimensions<View> dimensions{};
  std::size_t i = 0;
  for (RequestedDimension& dimension : dimensions) {
    const std::int64_t fixed =
        i + 1 > View::rank_dynamic() ? static_cast<std::int64_t>(View::static_extent(i)) : -1;
    dimension = {fixed, fixed};
    ++i;
  }
  return dimensions;
}

template <class View>
[[gnu::always_inline]] inline std::size_t dense_bytes(const Label& label,
                                                      const RequestedDimensions<View>& dimensions) {
  std::int64_t bytes = sizeof(typename View::value_type);
  bool is_wrong = false;
  bool overflows = false;
  bool is_empty = false;
  for (const RequestedDimension& dimension : dimensions) {
    is_wrong |= dimension.extent < 0 || (dimension.fixed >= 0 && dimension.extent != dimension.fixed);
    is_empty |= dimension.extent == 0;
    overflows |= __builtin_mul_overflow(bytes, dimension.extent, &bytes);
  }
  if (is_wrong || (overflows && !is_empty))
    throw_bad_shape(label, dimensions, sizeof(typename View::value_type));
  return static_cast<std::size_t>(bytes);
}

inline constexpr auto extent_not_given = static_cast<std::int64_t>(KOKKOS_INVALID_INDEX);

/// From a list of all eight, as in a layout, which may leave out the fixed ones.
template <class Extent>
void take_extents(const Extent* extents, std::span<RequestedDimension> dimensions) {
  for (RequestedDimension& dimension : dimensions) {
    const auto given = static_cast<std::int64_t>(*extents++);
    if (dimension.fixed < 0 || given != extent_not_given) dimension.extent = given;
  }
}

/// The bytes that a View with these constructor arguments needs. It checks them too, which Kokkos does in
/// debug builds at most.
template <class View, class... Arguments>
[[gnu::always_inline]] inline std::size_t bytes_for(const Label& label, const Arguments&... arguments) {
  using Layout = typename View::array_layout;
  constexpr bool is_strided = std::is_same_v<Layout, Kokkos::LayoutStride>;
  constexpr std::size_t count = sizeof...(Arguments);
  RequestedDimensions<View> dimensions = fixed_dimensions<View>();

  if constexpr (count == 1 && (std::is_same_v<Arguments, Layout> && ...)) {
    const Layout& layout = (arguments, ...);
    take_extents(layout.dimension, dimensions);
    if (dense_bytes<View>(label, dimensions) == 0) return 0;
    // Whether a layout's padding counts depends on the version of Kokkos, so ask a View.
    const View probe(static_cast<typename View::pointer_type>(nullptr), layout);
    std::size_t i = 0;
    for (RequestedDimension& dimension : dimensions)
      dimension.stride = static_cast<std::int64_t>(probe.stride(i++));
    return strided_bytes(label, dimensions, sizeof(typename View::value_type));
  } else {
    static_assert((ExtentArgument<Arguments> && ...),
                  "stiva: give integer extents, or one layout of the View's own type");
    static_assert(!is_strided || View::rank() == 0,
                  "stiva: a LayoutStride View needs a Kokkos::LayoutStride, not extents");
    static_assert(count == View::rank_dynamic() || count == View::rank() || count == max_rank,
                  "stiva: give one extent for each run-time dimension of the View");
    if constexpr (count == max_rank) {
      // Generic code passes on all eight of Kokkos' extents.
      const std::int64_t extents[] = {static_cast<std::int64_t>(arguments)...};
      take_extents(extents, dimensions);
      for (std::size_t i = View::rank(); i < count; ++i)
        if (extents[i] != extent_not_given) throw_extra_extent(label, View::rank(), i, extents[i]);
    } else {
      [[maybe_unused]] std::size_t i = 0;
      ((dimensions[i++].extent = static_cast<std::int64_t>(arguments)), ...);
    }
    return dense_bytes<View>(label, dimensions);
  }
}

/// The layout of the same type, extents and order of dimensions, without gaps.
template <class View>
typename View::array_layout packed_layout(const View& view) {
  using Layout = typename View::array_layout;
  const Shape shape = packed(shape_of(plain_view(view)));
  Layout layout;
  for (int d = 0; d < shape.rank; ++d) {
    layout.dimension[d] = static_cast<std::size_t>(shape.extent[d]);
    if constexpr (std::is_same_v<Layout, Kokkos::LayoutStride>)
      layout.stride[d] = static_cast<std::size_t>(shape.stride[d]);
  }
  return layout;
}

template <class Argument>
decltype(auto) as_view_argument(const Argument& argument) {
  if constexpr (ExtentArgument<Argument>)
    return static_cast<std::size_t>(argument);
  else
    return argument;
}

template <class View, std::size_t... place>
View wrap_leading(void* memory, [[maybe_unused]] const std::array<std::size_t, max_rank>& extents,
                  std::index_sequence<place...> /*places*/) {
  return View(static_cast<typename View::pointer_type>(memory), extents[place]...);
}

/// A View of `memory`, from arguments that bytes_for has checked.
template <class View, class... Arguments>
View wrap(void* memory, const Arguments&... arguments) {
  if constexpr (sizeof...(Arguments) == max_rank && View::rank_dynamic() != max_rank) {
    const std::array<std::size_t, max_rank> extents{as_view_argument(arguments)...};
    return wrap_leading<View>(memory, extents, std::make_index_sequence<View::rank_dynamic()>());
  } else {
    return View(static_cast<typename View::pointer_type>(memory), as_view_argument(arguments)...);
  }
}

}  // namespace stiva::detail
