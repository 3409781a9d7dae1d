// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <string>
#include <type_traits>

#include <stiva/detail/layout/view_shape.hpp>
#include <stiva/label.hpp>
#include <stiva/make_view.hpp>
#include <stiva/pool.hpp>

namespace stiva {

/// Where one buffer's memory comes from. An Allocator or a Pool alone converts to it.
struct BufferSource {
  ///@{
  /// The global pool and the default allocator, unless they are given.
  BufferSource(Allocator how = Allocator::Default) : BufferSource(global_pool(), how) {}
  BufferSource(const Pool& from, Allocator how = Allocator::Default) : pool(from), allocator(how) {}
  ///@}

  Pool pool;            ///< that lends the memory
  Allocator allocator;  ///< how the pool gets it
};

namespace detail {

/// The return type of the deleted overload, which compilers print.
struct the_buffer_must_outlive_its_view_so_give_it_a_name;
template <class Managed>
struct ViewOwner;  // needs <stiva/pooled_view.hpp>

/// For `bytes` of a View's values in MemorySpace, with room for the header that an owning View may need.
template <class View, class MemorySpace>
pool::Request buffer_request(const Label& label, std::size_t bytes, Allocator allocator) {
  // Member by member: a wide copy of the Label would stall on the caller's narrow stores.
  return {.label = {label.text, label.file, label.line},
          .bytes = bytes,
          .alignment = alignof(typename View::value_type),
          .values = pooled_value_kind<View>(),
          .is_buffer = true,
          .header_bytes = view_header_bytes<MemorySpace>,
          .allocator = allocator};
}

}  // namespace detail

/// Reference-counted pooled memory, for lifetimes that do not nest. The last copy gives it back, ordered on
/// the instance that it was made on, so work there may still be running. Work on any other instance needs
/// also_used_on. A kernel can capture a buffer. Like a std::shared_ptr, its copies may be used on several
/// threads.
///
/// A buffer must end before any stream that the program created for those instances is destroyed. It may end
/// while another stream captures a graph, and after Kokkos::finalize. Its label, pool, allocator and other
/// instances go with it through copies, moves, swaps and conversions.
template <class DataType, class MemorySpace = detail::DeviceSpace,
          class Layout = typename MemorySpace::execution_space::array_layout>
class Buffer {
 public:
  ///@{
  /// The types of view().
  using view_type = Kokkos::View<DataType, Layout, MemorySpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  using value_type = typename view_type::value_type;
  using memory_space = typename MemorySpace::memory_space;
  ///@}

  /// Holds nothing.
  Buffer() = default;

  /// Uninitialised; see make_buffer.
  template <class Exec, class... Shape>
  Buffer(const Exec& exec, const BufferSource& source, const Label& label, const Shape&... shape) {
    take(exec, source.pool, label, source.allocator, shape...);
  }

  /// As between Views: to const values, or from fixed extents to run-time ones.
  template <class OtherData, class OtherLayout>
    requires std::is_convertible_v<typename Buffer<OtherData, MemorySpace, OtherLayout>::value_type (*)[],
                                   value_type (*)[]>
  KOKKOS_FUNCTION Buffer(const Buffer<OtherData, MemorySpace, OtherLayout>& other)
      : state_(other.state_), view_(other.view_), is_set_(other.is_set_) {}

  ///@{
  /// A copy shares the memory, and a move leaves the source empty.
  Buffer(const Buffer&) = default;
  Buffer& operator=(const Buffer&) = default;
  KOKKOS_FUNCTION Buffer(Buffer&& other) noexcept { swap(other); }
  KOKKOS_FUNCTION Buffer& operator=(Buffer&& other) noexcept {
    Buffer(static_cast<Buffer&&>(other)).swap(*this);
    return *this;
  }
  ///@}

  /// An unmanaged View, valid for as long as any copy of the buffer holds the memory.
  KOKKOS_FUNCTION view_type view() const& { return view_; }
  detail::the_buffer_must_outlive_its_view_so_give_it_a_name* view() const&& = delete;

  /// A managed View that holds the memory as one more copy of the buffer would, so its end does not fence.
  /// It follows the buffer's rules for other instances and for streams. An empty buffer gives an empty View.
  /// Needs pooled_view.hpp.
  template <class Managed = Kokkos::View<DataType, Layout, MemorySpace>>
  Managed owning_view() const {
    return *this ? detail::ViewOwner<Managed>::adopt(view_, state_, false) : Managed();
  }

  ///@{
  /// As for a View.
  KOKKOS_FUNCTION value_type* data() const { return view_.data(); }
  KOKKOS_FUNCTION std::size_t size() const { return *this ? view_.size() : 0; }
  KOKKOS_FUNCTION std::size_t extent(std::size_t dimension) const { return view_.extent(dimension); }
  ///@}
  /// False when default-constructed, reset or moved from.
  KOKKOS_FUNCTION explicit operator bool() const { return is_set_; }

  /// The number of elements that fit in the memory that it holds.
  std::size_t capacity() const { return *this ? state_->capacity() / sizeof(value_type) : 0; }
  /// How many copies and owning Views share the memory.
  int use_count() const { return *this && state_.get() != nullptr ? state_->owners() : 0; }
  /// Empty if it holds nothing.
  std::string label() const { return std::string(*this ? state_->origin().label.text : ""); }

  /// Gives this handle another shape, ordered on `exec`; the values are not kept. It keeps its memory if that
  /// is large enough, from the Caching allocator, on the same stream, and shared with no copy or other
  /// instance. For host, pinned and shared memory it then waits for the instance. Otherwise it takes new
  /// memory first, so an exception loses nothing and other copies stay as they are. It always keeps its
  /// label, pool and allocator, and the instances given to also_used_on.
  template <class Exec, class... Shape>
  void realloc(const Exec& exec, const Shape&... shape) {
    static_assert(!std::is_const_v<value_type>,
                  "stiva::Buffer::realloc: a buffer of const values is read-only");
    const pool::Request origin = state_.get() != nullptr ? state_->origin() : unnamed();
    const std::size_t bytes = detail::bytes_for<view_type>(origin.label, shape...);
    void* const memory = use_count() == 1 ? state_->resize(detail::StreamOf<Exec>(&exec), bytes) : nullptr;
    if (memory != nullptr)
      view_ = detail::wrap<view_type>(memory, shape...);
    else
      take(exec, global_pool(), origin.label, origin.allocator, shape...);
  }

  /// Lets go of the memory and of every instance. The label, pool and allocator stay for a later realloc, but
  /// if that Pool has ended by then, the global one takes its place.
  void reset() noexcept {
    if (state_.get() == nullptr) return;
    state_ = detail::BufferRef(pool::BufferState::open_empty(state_->origin(), state_.get()));
    view_ = {};
    is_set_ = false;
  }

  /// As ScratchLock::also_used_on, for all copies. No other thread may be calling a member of one of them.
  template <class Exec>
  void also_used_on(const Exec& other) const {
    if (state_.get() == nullptr) state_ = detail::BufferRef(pool::BufferState::open_empty(unnamed()));
    state_->also_used_on(*detail::KeptInstance<Exec>(other).get());
  }

  /// Exchanges the handles; no value moves.
  KOKKOS_FUNCTION void swap(Buffer& other) noexcept {
    Kokkos::kokkos_swap(state_, other.state_);
    Kokkos::kokkos_swap(view_, other.view_);
    Kokkos::kokkos_swap(is_set_, other.is_set_);
  }

 private:
  template <class, class, class>
  friend class Buffer;

  static pool::Request unnamed() { return {"buffer", 0}; }

  /// `from` is the pool unless the buffer has one already.
  template <class Exec, class... Shape>
  void take(const Exec& exec, const Pool& from, const Label& label, Allocator allocator,
            const Shape&... shape) {
    static_assert(detail::can_lend<Exec, memory_space>,
                  "stiva::Buffer: a host instance cannot order device memory; pass a device instance");
    const pool::Request request = detail::buffer_request<view_type, memory_space>(
        label, detail::bytes_for<view_type>(label, shape...), allocator);
    detail::BufferRef state(detail::open_on<pool::BufferState>(exec));
    state->set_pool(detail::impl_of(from));
    if (state_.get() != nullptr) state->inherit_from(*state_.get());
    view_ =
        detail::wrap<view_type>(state->take_buffer(detail::resource_of<memory_space>(), request), shape...);
    state_ = std::move(state);
    is_set_ = true;
  }

  mutable detail::BufferRef state_;  // an empty buffer may have one, for what realloc must remember
  view_type view_;
  bool is_set_ = false;
};

namespace detail {

/// The Buffer for a View's template arguments, in any order, or for a View type. Other properties, such as
/// `void` for no space, change nothing.
template <class Space, class Layout, class DataType, class... Properties>
struct BufferFor {
  using Memory = typename Space::memory_space;
  using type = Buffer<
      DataType, Memory,
      std::conditional_t<std::is_void_v<Layout>, typename Memory::execution_space::array_layout, Layout>>;
};
template <class Space, class Layout, class DataType, class First, class... Rest>
struct BufferFor<Space, Layout, DataType, First, Rest...>
    : BufferFor<std::conditional_t<SpaceLike<First>, First, Space>,
                std::conditional_t<Kokkos::is_array_layout_v<First>, First, Layout>, DataType, Rest...> {};
template <class Space, AnyView View>
struct BufferFor<Space, void, View>
    : BufferFor<View, typename View::array_layout, typename LentView<Space, View>::type::data_type> {};

template <class Exec, class... Type>
using BufferOn = typename BufferFor<Exec, void, Type...>::type;

template <class... Type>
using PinnedBuffer = Buffer<typename BufferOn<PinnedSpace, Type...>::view_type::data_type, PinnedSpace,
                            typename BufferOn<PinnedSpace, Type...>::view_type::array_layout>;

}  // namespace detail

/// An uninitialised buffer, in the instance's memory space unless another is named. `Type...` is a View's
/// template arguments, with the layout and the space in either order, or a whole View type. `shape` is as for
/// ScratchLock::view. Throws std::invalid_argument, OutOfMemory or MisuseError.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] auto make_buffer(const Exec& exec, const BufferSource& source, const Label& label,
                               const Shape&... shape) {
  return detail::BufferOn<Exec, Type...>(exec, source, label, shape...);
}

/// From the global pool.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] auto make_buffer(const Exec& exec, const Label& label, const Shape&... shape) {
  return detail::BufferOn<Exec, Type...>(exec, {}, label, shape...);
}

/// In page-locked host memory, which a device can copy to and from without the host waiting. In a build with
/// no device, that is HostSpace.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] auto make_pinned_buffer(const Exec& exec, const BufferSource& source, const Label& label,
                                      const Shape&... shape) {
  return detail::PinnedBuffer<Type...>(exec, source, label, shape...);
}

/// From the global pool.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] auto make_pinned_buffer(const Exec& exec, const Label& label, const Shape&... shape) {
  return detail::PinnedBuffer<Type...>(exec, {}, label, shape...);
}

}  // namespace stiva
