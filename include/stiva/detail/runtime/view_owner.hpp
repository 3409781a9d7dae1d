// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <new>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/runtime/memory_space.hpp>
#include <stiva/detail/runtime/ownership.hpp>

// Gives a View an owner. This is the only file that uses Kokkos' private interface. All of it is in
// templates, so a Kokkos that has changed stops only the code that asks for such a View, with the message
// below.

namespace Kokkos::Impl {
template <class MemorySpace, class DestroyFunctor>
class SharedAllocationRecord;
}

namespace stiva::detail {

template <class View>
concept HasDataHandle = requires(const View& view) { view.data_handle().tracker(); };

template <class View>
auto tracker_of(const View& view) {
  if constexpr (HasDataHandle<View>)
    return view.data_handle().tracker();
  else if constexpr (requires { view.impl_track(); })
    return view.impl_track();
}

template <class View>
using TrackerOf = decltype(tracker_of(std::declval<View>()));

template <class View, class Record = Kokkos::Impl::SharedAllocationRecord<typename View::memory_space, void>>
concept CanBeOwned = requires(TrackerOf<View> tracker, Record* record) {
  tracker.assign_allocated_record_to_uninitialized(record);
  Record::increment(record);
  record->head()->label();
  record->get_label();
};

/// Kokkos casts a View's record to that of its memory space, so this is one. Its destructor would free the
/// memory, and never runs; it has nothing else to end.
template <class MemorySpace>
class PooledRecord final : public Kokkos::Impl::SharedAllocationRecord<MemorySpace, void>, Ownership {
  using Base = Kokkos::Impl::SharedAllocationRecord<MemorySpace, void>;
  using AnyRecord = Kokkos::Impl::SharedAllocationRecord<std::conditional_t<true, void, MemorySpace>, void>;

 public:
  using Header = std::remove_cvref_t<decltype(*std::declval<Base>().head())>;

  PooledRecord(BorrowerRef loan, bool fences, const void* data, std::size_t bytes)
      : Base(
#ifdef KOKKOS_ENABLE_DEBUG
            root(),
#endif
            reinterpret_cast<Header*>(reinterpret_cast<std::uintptr_t>(data) - sizeof(Header)),
            sizeof(Header) + bytes, &deallocate, std::string()),
        Ownership(std::move(loan), fences,
                  [](Ownership& self) { Base::increment(static_cast<PooledRecord*>(&self)); }) {
  }

  std::string get_label() const override { return label(); }

  /// A kernel that fails Kokkos' bounds check reads the label from in front of the data.
  template <class Exec>
  void write_header(const Exec& exec) {
    Header header;
    fill_host_accessible_header_info(this, header, label());
    using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;
    Kokkos::deep_copy(
        exec,
        Kokkos::View<char*, MemorySpace, Unmanaged>(reinterpret_cast<char*>(this->m_alloc_ptr),
                                                    sizeof(header)),
        Kokkos::View<char*, Kokkos::HostSpace, Unmanaged>(reinterpret_cast<char*>(&header), sizeof(header)));
    exec.fence("stiva::pooled_view");
  }

 private:
  static void deallocate(AnyRecord* record) {
    auto* const self = static_cast<PooledRecord*>(record);
    self->end();
    ::operator delete(self);
  }

  /// A debug build links its records in a list.
  static AnyRecord* root() {
    static auto* const list = new AnyRecord;
    return list;
  }
};

template <class Managed>
struct ViewOwner {
  /// `unowned`, as a View that keeps `loan` alive. If it `fences`, it does so when its last copy ends.
  static Managed adopt(const Managed& unowned, const BorrowerRef& loan, bool fences) {
    static_assert(
        CanBeOwned<Managed>,
        "stiva: Views that own pooled memory need Kokkos' private interface, which has changed in this "
        "version of Kokkos; use a stiva::Buffer or a stiva::ScratchLock, or a newer Stiva");
    if constexpr (CanBeOwned<Managed>) {
      using MemorySpace = typename Managed::memory_space;
      auto* const record = new PooledRecord<MemorySpace>(
          loan, fences, unowned.data(), unowned.span() * sizeof(typename Managed::value_type));
      TrackerOf<Managed> tracker;
      tracker.assign_allocated_record_to_uninitialized(record);
      if constexpr (view_header_bytes<MemorySpace> > 0) {
        static_assert(sizeof(typename PooledRecord<MemorySpace>::Header) <= view_header_bytes<MemorySpace>);
        if (unowned.data() != nullptr) record->write_header(header_instance(*loan.get()));
      }
      if constexpr (HasDataHandle<Managed>)
        return Managed(std::remove_cvref_t<decltype(unowned.data_handle())>(tracker, unowned.data()),
                       unowned.mapping());
      else
        return Managed(tracker, unowned.impl_map());
    } else {
      return unowned;
    }
  }

 private:
  static const DeviceExec& header_instance(const pool::Borrower& loan) {
    const DeviceExec* const own = device_instance_of(&loan.stream());
    return own != nullptr ? *own : default_instance();
  }
};

}  // namespace stiva::detail
