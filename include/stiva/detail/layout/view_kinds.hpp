// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/layout/shape.hpp>

// View, OffsetView and DynRankView. The last two are known by their members, so that only programs that use
// them compile their headers.

namespace stiva::detail {

template <class V>
concept OffsetViewKind = requires(const V& view) {
  view.begins();
  requires Kokkos::is_view_v<decltype(view.view())>;
};

template <class V>
concept DynRankViewKind = requires(const V& view) { view.ConstDownCast().data(); };

template <class V>
concept AnyView = Kokkos::is_view_v<V> || OffsetViewKind<V> || DynRankViewKind<V>;

/// The View underneath. A DynRankView's has rank 7, and extents of 1 beyond its own rank.
template <AnyView V>
decltype(auto) plain_view(const V& view) {
  if constexpr (OffsetViewKind<V>)
    return view.view();
  else if constexpr (DynRankViewKind<V>)
    return view.ConstDownCast();
  else
    return view;
}

template <class V>
using PlainView = std::remove_cvref_t<decltype(plain_view(std::declval<const V&>()))>;

/// Whether the type allows that rank. A DynRankView's own is checked at run time.
template <class V>
constexpr bool may_have_rank(std::size_t rank) {
  return DynRankViewKind<V> ? rank <= PlainView<V>::rank() : rank == PlainView<V>::rank();
}

template <class A, class B>
inline constexpr bool ranks_may_agree =
    DynRankViewKind<A> ? DynRankViewKind<B> || may_have_rank<A>(PlainView<B>::rank())
                       : may_have_rank<B>(PlainView<A>::rank());

template <class V>
int rank_of([[maybe_unused]] const V& view) {
  if constexpr (DynRankViewKind<V>)
    return static_cast<int>(view.rank());
  else
    return static_cast<int>(PlainView<V>::rank());
}

/// The lowest index of a dimension.
template <class V>
std::int64_t begin_of([[maybe_unused]] const V& view, [[maybe_unused]] int dimension) {
  if constexpr (OffsetViewKind<V> && PlainView<V>::rank() > 0)
    return view.begin(dimension);
  else
    return 0;
}

template <class V>
Shape shape_of(const V& view) {
  Shape shape;
  shape.rank = rank_of(view);
  if constexpr (PlainView<V>::rank() > 0) {
    for (int d = 0; d < shape.rank; ++d) {
      shape.extent[d] = static_cast<std::int64_t>(view.extent(d));
      shape.stride[d] = static_cast<std::int64_t>(view.stride(d));
    }
  }
  return shape;
}

template <class V>
Array array_of(const V& view) {
  using Value = typename V::non_const_value_type;
  return {reinterpret_cast<std::byte*>(const_cast<Value*>(view.data())), sizeof(Value), shape_of(view)};
}

template <class Model, class Plain>
struct SameKind;
template <template <class, class...> class Kind, class ModelData, class... ModelProperties, class Data,
          class... Properties>
struct SameKind<Kind<ModelData, ModelProperties...>, Kokkos::View<Data, Properties...>> {
  using type = Kind<std::conditional_t<DynRankViewKind<Kind<ModelData, ModelProperties...>>,
                                       typename Kokkos::View<Data, Properties...>::value_type, Data>,
                    Properties...>;
};

/// The type `Plain`, made an OffsetView or a DynRankView if `Model` is one.
template <class Model, class Plain>
using KindLike = typename SameKind<Model, Plain>::type;

/// `plain`, with the lowest indices or the rank of `model`.
template <class Model, class Plain>
KindLike<Model, Plain> with_kind_of([[maybe_unused]] const Model& model, const Plain& plain) {
  if constexpr (OffsetViewKind<Model>)
    return {plain, model.begins()};
  else if constexpr (DynRankViewKind<Model>)
    return {plain, model.rank()};
  else
    return plain;
}

}  // namespace stiva::detail
