// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <type_traits>

#include <stiva/detail/copy/engine.hpp>
#include <stiva/detail/copy/fill.hpp>
#include <stiva/detail/layout/view_shape.hpp>
#include <stiva/label.hpp>
#include <stiva/pool.hpp>

namespace stiva {

/// What ScratchLock<Exec>::view<Type...> returns.
template <class Exec, class... Type>
using ScratchView = typename detail::LentView<Exec, Type...>::type;

namespace detail {

/// The return type of the deleted overloads, which compilers print.
struct the_lock_must_outlive_its_views_so_give_it_a_name;

template <class View, class Space = typename View::device_type>
using PlainViewLike = Kokkos::View<typename PlainView<View>::non_const_data_type, typename View::array_layout,
                                   Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
template <class View, class Space = typename View::device_type>
using ViewLike = KindLike<View, PlainViewLike<View, Space>>;

}  // namespace detail

/// Borrows Views from a pool, and gives them all back when it ends. Work on its instance may still be running
/// then; work on any other needs also_used_on. One thread at a time may use a lock, whichever thread that is.
///
/// A move hands the Views over. A copy owns nothing, so an object with a lock in it can be captured by a
/// kernel.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ScratchLock {
  using NotOnATemporary = detail::the_lock_must_outlive_its_views_so_give_it_a_name;

 public:
  using execution_space = Exec;  ///< of exec()

  ///@{
  /// Holds nothing yet. It uses the default instance and the global pool, unless they are given.
  ScratchLock() : ScratchLock(global_pool()) {}
  explicit ScratchLock(const Pool& from) : ScratchLock(detail::default_instance_of<Exec>(), from) {}
  explicit ScratchLock(const Exec& exec) : ScratchLock(exec, global_pool()) {}
  ScratchLock(const Exec& exec, const Pool& from) : borrower_(&detail::open_on<pool::Borrower>(exec)) {
    borrower_->set_pool(detail::impl_of(from));
  }
  ///@}

  ///@{
  /// A copy owns nothing, and a move hands the Views over.
  KOKKOS_FUNCTION ScratchLock(const ScratchLock& /*other*/) noexcept {}
  KOKKOS_FUNCTION ScratchLock(ScratchLock&& other) noexcept : borrower_(other.borrower_) {
    other.borrower_ = nullptr;
  }
  KOKKOS_FUNCTION ScratchLock& operator=(const ScratchLock& other) noexcept {
    if (this != &other) *this = ScratchLock(other);
    return *this;
  }
  KOKKOS_FUNCTION ScratchLock& operator=(ScratchLock&& other) noexcept {
    ScratchLock taken(static_cast<ScratchLock&&>(other));
    Kokkos::kokkos_swap(borrower_, taken.borrower_);
    return *this;
  }
  ///@}
  KOKKOS_FUNCTION ~ScratchLock() { KOKKOS_IF_ON_HOST((if (borrower_ != nullptr) pool::recycle(*borrower_);)) }

  /// An uninitialised View of rank 0 to 8. Throws std::invalid_argument, OutOfMemory or MisuseError, and then
  /// takes nothing.
  ///
  /// `Type...` is a View's template arguments, or a whole View type, whose memory traits are kept. The memory
  /// space and layout default to the instance's; a space without a layout gets that space's default one.
  /// `shape` is a layout, or one extent for each run-time dimension. Generic code may pass on all eight of
  /// Kokkos' extents, with KOKKOS_INVALID_INDEX for those not given.
  ///
  /// The label is copied. The data is aligned for its type, and to at least 64 bytes in HostSpace and 256 in
  /// a device's spaces. A View without elements takes no memory, and has a null pointer.
  template <class... Type, class... Shape>
  [[nodiscard, gnu::always_inline]] ScratchView<Exec, Type...> view(const Label& label,
                                                                    const Shape&... shape) const& {
    using View = ScratchView<Exec, Type...>;
    return detail::wrap<View>(take<View>(label, detail::bytes_for<View>(label, shape...)), shape...);
  }

  /// With T{} in every element. Like filled and clone, it queues a kernel and does not wait. In host memory
  /// that the instance cannot reach, the host does the work before the call returns.
  template <class... Type, class... Shape>
  [[nodiscard]] ScratchView<Exec, Type...> zeros(const Label& label, const Shape&... shape) const& {
    return filled<Type...>(label, typename ScratchView<Exec, Type...>::non_const_value_type{}, shape...);
  }

  /// With `value` in every element.
  template <class... Type, class... Shape>
  [[nodiscard]] ScratchView<Exec, Type...> filled(
      const Label& label, const typename ScratchView<Exec, Type...>::non_const_value_type& value,
      const Shape&... shape) const& {
    using View = ScratchView<Exec, Type...>;
    const std::size_t bytes = detail::bytes_for<View>(label, shape...);
    void* const memory = take<View>(label, bytes);
    detail::fill<typename View::memory_space>(exec(), memory, bytes, value);
    return detail::wrap<View>(memory, shape...);
  }

  /// Uninitialised, with the model's kind, value type, extents, layout and memory space, but writable and
  /// without gaps.
  template <class View>
  [[nodiscard]] detail::ViewLike<View> like(const Label& label, const View& model) const& {
    return detail::with_kind_of(model,
                                view<detail::PlainViewLike<View>>(label, detail::packed_layout(model)));
  }

  /// like(), with the model's values. For host memory that the instance cannot reach, it first waits for the
  /// instance.
  template <class View>
  [[nodiscard]] detail::ViewLike<View> clone(const Label& label, const View& model) const& {
    const auto copy = like(label, model);
    detail::copying::EngineFor<Exec>::clone(
        exec(), Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
        detail::array_of(copy), detail::array_of(model));
    return copy;
  }

  /// like(), in HostSpace. It is never the model itself.
  template <class View>
  [[nodiscard]] detail::ViewLike<View, Kokkos::HostSpace> mirror(const Label& label,
                                                                 const View& model) const& {
    return detail::with_kind_of(
        model, view<detail::PlainViewLike<View, Kokkos::HostSpace>>(label, detail::packed_layout(model)));
  }

  template <class... Type, class... Arguments>
  NotOnATemporary* view(const Label&, const Arguments&...) const&& = delete;
  template <class... Type, class... Arguments>
  NotOnATemporary* zeros(const Label&, const Arguments&...) const&& = delete;
  template <class... Type, class... Arguments>
  NotOnATemporary* filled(const Label&, const Arguments&...) const&& = delete;
  template <class View>
  NotOnATemporary* like(const Label&, const View&) const&& = delete;
  template <class View>
  NotOnATemporary* clone(const Label&, const View&) const&& = delete;
  template <class View>
  NotOnATemporary* mirror(const Label&, const View&) const&& = delete;

  /// Call it before `other` gets work on this lock's Views. That work then waits for the memory's previous
  /// use, and the next use waits for that work. The lock keeps `other` for the rest of its life, through
  /// release() and moves.
  ///
  /// While `other` still works on released memory, new loans take other memory if they are small, if less
  /// than a quarter of the peak is taken, or if room was reserved. Otherwise they wait for that work, which
  /// keeps the pool near its peak.
  template <class OtherExec>
  void also_used_on(const OtherExec& other) const {
    owned("also_used_on").also_used_on(*detail::KeptInstance<OtherExec>(other).get());
  }

  /// Gives the Views back now. The lock can take more afterwards.
  void release() noexcept {
    if (borrower_ != nullptr) borrower_->release();
  }

  /// The instance that orders its Views. Throws MisuseError for a lock that owns nothing.
  const Exec& exec() const { return detail::instance_of<Exec>(owned("exec")); }

 private:
  pool::Borrower& owned(std::string_view what) const {
    if (borrower_ == nullptr) detail::throw_lock_owns_nothing(what);
    return *borrower_;
  }

  template <class View>
  [[gnu::always_inline]] void* take(const Label& label, std::size_t bytes) const {
    static_assert(
        detail::can_lend<Exec, typename View::memory_space>,
        "stiva::ScratchLock: a host instance cannot order device memory; lock with a device instance");
    constexpr std::size_t alignment = alignof(typename View::value_type);
    constexpr pool::ValueKind values = detail::pooled_value_kind<View>();
    if constexpr (alignment <= detail::host_alignment)
      return owned(label.text).take_scratch(detail::resource_of<View>(), label, bytes, values);
    else
      return owned(label.text).take(detail::resource_of<View>(), {label, bytes, alignment, values});
  }

  pool::Borrower* borrower_ = nullptr;
};

/// scratch.view<Type...>(), for templates, where that would need the `template` keyword.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] ScratchView<Exec, Type...> scratch_view(const ScratchLock<Exec>& scratch, const Label& label,
                                                      const Shape&... shape) {
  return scratch.template view<Type...>(label, shape...);
}

/// ScratchLock::zeros, for templates.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] ScratchView<Exec, Type...> scratch_zeros(const ScratchLock<Exec>& scratch, const Label& label,
                                                       const Shape&... shape) {
  return scratch.template zeros<Type...>(label, shape...);
}

/// ScratchLock::filled, for templates.
template <class... Type, class Exec, class... Shape>
[[nodiscard]] ScratchView<Exec, Type...> scratch_filled(
    const ScratchLock<Exec>& scratch, const Label& label,
    const typename ScratchView<Exec, Type...>::non_const_value_type& value, const Shape&... shape) {
  return scratch.template filled<Type...>(label, value, shape...);
}

template <class... Type, class Exec, class... Arguments>
detail::the_lock_must_outlive_its_views_so_give_it_a_name* scratch_view(const ScratchLock<Exec>&&,
                                                                        const Label&,
                                                                        const Arguments&...) = delete;
template <class... Type, class Exec, class... Arguments>
detail::the_lock_must_outlive_its_views_so_give_it_a_name* scratch_zeros(const ScratchLock<Exec>&&,
                                                                         const Label&,
                                                                         const Arguments&...) = delete;
template <class... Type, class Exec, class... Arguments>
detail::the_lock_must_outlive_its_views_so_give_it_a_name* scratch_filled(const ScratchLock<Exec>&&,
                                                                          const Label&,
                                                                          const Arguments&...) = delete;

}  // namespace stiva
