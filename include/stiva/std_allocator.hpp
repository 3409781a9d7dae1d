// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <type_traits>

#include <stiva/label.hpp>
#include <stiva/pool.hpp>

namespace stiva {
namespace detail {

/// Opens a buffer's state on the instance that a StdAllocator keeps, or for null on the default one.
using OpenBuffer = pool::BufferState& (*)(const pool::KeptStream* instance);

/// Takes a buffer on the instance of `opened`, and keeps it under its address. If `opened` is null, any
/// instance may use the memory, and std_deallocate fences.
STIVA_API void* std_allocate(BufferRef opened, const Pool& from, pool::MemoryResource& resource,
                             const pool::Request& request);
/// Stops the program if no loan is kept there.
STIVA_API void std_deallocate(const void* address) noexcept;

}  // namespace detail

/// A standard allocator whose allocations are buffers: for Thrust's policies, DDC's chunks, and containers of
/// memory that the host can reach. Reuse is ordered on its instance.
///
/// A container may be made before Kokkos::initialize and end after Kokkos::finalize. An array of numbers goes
/// back to Kokkos at finalize, and must not be read after that. Other host memory that a container still
/// holds stays until the process ends.
template <class T, class Space = detail::DeviceSpace>
class StdAllocator {
 public:
  ///@{
  /// What it allocates, and where.
  using value_type = T;
  using memory_space = typename Space::memory_space;
  ///@}
  /// Any one of them can give back what another has allocated.
  using is_always_equal = std::true_type;

  /// On the memory space's default instance. It may be made before Kokkos::initialize.
  StdAllocator() = default;
  ///@{
  /// With a label for the reports, an instance that orders reuse, or another pool than the global one.
  explicit StdAllocator(const Label& label) : label_(std::make_shared<std::string>(label.text)) {}

  template <class Exec>
    requires Kokkos::is_execution_space_v<Exec>
  explicit StdAllocator(const Exec& exec, const Pool& from = global_pool())
      : instance_(detail::open_on<pool::KeptStream>(exec)), open_(open_buffer<Exec>), pool_(from) {
    static_assert(detail::can_lend<Exec, memory_space>,
                  "stiva::StdAllocator: a host instance cannot order device memory; pass a device instance");
  }
  template <class Exec>
  StdAllocator(const Exec& exec, const Label& label) : StdAllocator(exec, global_pool(), label) {}
  template <class Exec>
  StdAllocator(const Exec& exec, const Pool& from, const Label& label) : StdAllocator(exec, from) {
    label_ = std::make_shared<std::string>(label.text);
  }
  ///@}

  ///@{
  /// There is no move, which must leave an allocator as it was.
  StdAllocator(const StdAllocator&) = default;
  StdAllocator& operator=(const StdAllocator&) = default;
  template <class Other>
  StdAllocator(const StdAllocator<Other, Space>& other) noexcept
      : instance_(other.instance_), open_(other.open_), pool_(other.pool_), label_(other.label_) {}
  ///@}

  /// Uninitialised. Throws std::bad_array_new_length, OutOfMemory or MisuseError.
  [[nodiscard]] T* allocate(std::size_t count) const {
    return take(label_ ? label_->c_str() : "stiva::StdAllocator", count, true);
  }
  /// DDC's call, in place of Kokkos::kokkos_malloc. If the allocator was given no instance, any instance may
  /// use the memory, and deallocate fences as Kokkos::kokkos_free does. Otherwise all work on the memory must
  /// be on that instance, and nothing fences.
  [[nodiscard]] T* allocate(const Label& label, std::size_t count) const {
    return take(label, count, instance_.get() != nullptr);
  }

  /// Gives the memory back to the pool. Stops the program if no StdAllocator has lent it.
  void deallocate(T* memory, std::size_t /*count*/) const noexcept {
    if (memory != nullptr) detail::std_deallocate(static_cast<const void*>(memory));
  }

  template <class Other>
  bool operator==(const StdAllocator<Other, Space>& /*other*/) const noexcept {
    return true;
  }

 private:
  template <class, class>
  friend class StdAllocator;

  template <class Exec>
  static pool::BufferState& open_buffer(const pool::KeptStream* instance) {
    return detail::open_on<pool::BufferState>(instance != nullptr ? detail::instance_of<Exec>(*instance)
                                                                  : detail::default_instance_of<Exec>());
  }

  T* take(const Label& label, std::size_t count, bool is_ordered) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): containers allocate pointers too
    constexpr std::size_t size = sizeof(T);
    if (count > PTRDIFF_MAX / size) throw std::bad_array_new_length();
    if (count == 0) return nullptr;
    return static_cast<T*>(
        detail::std_allocate(is_ordered ? detail::BufferRef(open_(instance_.get())) : detail::BufferRef(),
                             pool_, detail::resource_of<memory_space>(),
                             {label, count * size, alignof(T), detail::value_kind<T>(), true}));
  }

  detail::SharedState<pool::KeptStream> instance_;
  detail::OpenBuffer open_ = open_buffer<typename memory_space::execution_space>;
  Pool pool_ = global_pool();
  std::shared_ptr<const std::string> label_;  // shared, so that a copy cannot throw
};

}  // namespace stiva
