// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <type_traits>

#include <stiva/buffer.hpp>
#include <stiva/detail/copy/engine.hpp>

namespace stiva::detail::copying {

/// The return type of view() on a temporary, which is deleted. Compilers print this name in their error.
struct the_host_access_must_outlive_its_view_so_give_it_a_name;

enum class Intent { Read, Write, Modify };

/// A View's elements where the host can touch them: in place, or staged in pinned memory.
template <class View>
class HostImage {
  static_assert(AnyView<View>, "stiva: host access is to a View, an OffsetView or a DynRankView");
  using Plain = PlainView<View>;
  using Value = typename View::non_const_value_type;
  template <class Data, class Space>
  using Unmanaged =
      Kokkos::View<Data, typename View::array_layout, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

 public:
  using Mutable = KindLike<View, Unmanaged<typename Plain::non_const_data_type, Kokkos::HostSpace>>;
  using Constant = KindLike<View, Unmanaged<typename Plain::const_data_type, Kokkos::HostSpace>>;

  /// The host may use the image when this returns.
  template <class Exec>
  HostImage(const char* caller, const Exec& exec, const View& original, Intent intent, const Label& label)
      : original_(original) {
    const Operand operand = operand_of(original_);
    check_operand(caller, operand, intent != Intent::Read);
    if constexpr (is_host_accessible<typename View::memory_space>) {
      if (!settings().check) {
        EngineFor<Exec>::wait(caller, exec);
        image_ = with_kind_of(original_, in_place(plain_view(original_)));
        return;
      }
    }
    staging_ = make_pinned_buffer<Value*>(exec, label, original_.size());
    image_ = with_kind_of(original_, Image(staging_.data(), packed_layout(original_)));
    if (intent != Intent::Write)
      EngineFor<Exec>::copy_and_wait(caller, exec, pinned_operand_of(image_), operand);
  }

  template <class Exec>
  void copy_back(const char* caller, const Exec& exec) const {
    if (staging_)
      EngineFor<Exec>::copy_and_wait(caller, exec, operand_of(original_), pinned_operand_of(image_));
  }

  const View& original() const { return original_; }
  const auto& image() const { return image_; }

 private:
  using Image = Unmanaged<typename Plain::data_type, Kokkos::HostSpace>;

  static Image in_place(const Plain& view) {
    // Kokkos converts no View of managed memory to HostSpace directly. Its newer versions convert no atomic
    // View at all, but their layouts carry the padding.
    using Anywhere = Unmanaged<typename Plain::data_type, Kokkos::AnonymousSpace>;
    if constexpr (std::is_constructible_v<Anywhere, Plain>)
      return Anywhere(view);
    else
      return Image(view.data(), view.layout());
  }

  View original_;
  Buffer<Value*, PinnedSpace> staging_;
  KindLike<View, Image> image_;
};

}  // namespace stiva::detail::copying
