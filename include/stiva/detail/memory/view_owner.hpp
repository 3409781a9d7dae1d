// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <type_traits>

#include <Kokkos_Core.hpp>

#include <stiva/detail/memory/memory_space.hpp>
#include <stiva/detail/memory/ownership.hpp>
#include <stiva/pool.hpp>

// Gives a View an owner, through Kokkos' private interface. All of that is in templates, so a Kokkos that has
// changed stops only the code that asks for such a View, with the message below.

namespace Kokkos::Impl {
template <class MemorySpace, class DestroyFunctor>
class SharedAllocationRecord;
}

namespace stiva::detail {

template <class View, class Record = Kokkos::Impl::SharedAllocationRecord<typename View::memory_space, void>>
concept CanBeOwned = requires(const View& view, Record* record) {
  requires std::is_lvalue_reference_v<decltype(view.impl_track())>;
  std::declval<std::remove_cvref_t<decltype(view.impl_track())>>().assign_allocated_record_to_uninitialized(
      record);
  view.impl_track().template get_record<typename View::memory_space>();
  Record::increment(record);
  record->head()->label();
  record->get_label();
};

/// Kokkos casts a View's record to that of its memory space, so this is one. Its destructor would free the
/// memory, and so never runs.
template <class MemorySpace>
class PooledRecord final : public Kokkos::Impl::SharedAllocationRecord<MemorySpace, void>, Ownership {
  using Base = Kokkos::Impl::SharedAllocationRecord<MemorySpace, void>;
  using AnyRecord = Kokkos::Impl::SharedAllocationRecord<std::conditional_t<true, void, MemorySpace>, void>;

 public:
  using Header = std::remove_cvref_t<decltype(*std::declval<Base>().head())>;

  PooledRecord(BufferRef loan, bool fences, const void* data, std::size_t bytes)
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

  /// The pool that the View was asked from, if one was named.
  std::optional<Pool> pool;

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
    self->pool.reset();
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
  static Managed adopt(const Managed& unowned, const BufferRef& loan, bool fences,
                       const Pool* pool = nullptr) {
    static_assert(
        CanBeOwned<Managed>,
        "stiva: Views that own pooled memory need Kokkos' private interface, which has changed in this "
        "version of Kokkos; use a stiva::Buffer or a stiva::ScratchLock, or a newer Stiva");
    static_assert(!Managed::memory_traits::is_unmanaged,
                  "stiva: an unmanaged View cannot own memory; use a ScratchLock or a Buffer's view()");
    Managed view = unowned;
    if constexpr (CanBeOwned<Managed>) {
      using MemorySpace = typename Managed::memory_space;
      auto* const record = new PooledRecord<MemorySpace>(loan, fences, view.data(),
                                                         view.span() * sizeof(typename Managed::value_type));
      if (pool != nullptr) record->pool = *pool;
      // In place: each copy of a tracker costs two atomic operations.
      using Tracker = std::remove_cvref_t<decltype(view.impl_track())>;
      const_cast<Tracker&>(view.impl_track()).assign_allocated_record_to_uninitialized(record);
      if constexpr (view_header_bytes<MemorySpace> > 0) {
        static_assert(sizeof(typename PooledRecord<MemorySpace>::Header) <= view_header_bytes<MemorySpace>);
        if (view.data() != nullptr) record->write_header(header_instance(*loan.get()));
      }
    }
    return view;
  }

  /// Empty for a View of Kokkos' own, or of the global pool.
  static std::optional<Pool> pool_of([[maybe_unused]] const Managed& view) {
    if constexpr (CanBeOwned<Managed>) {
      using MemorySpace = typename Managed::memory_space;
      const auto* const record = view.impl_track().template get_record<MemorySpace>();
      if (const auto* const pooled = dynamic_cast<const PooledRecord<MemorySpace>*>(record))
        return pooled->pool;
    }
    return std::nullopt;
  }

 private:
  static const DeviceExec& header_instance(const pool::Borrower& loan) {
    const DeviceExec* const own = device_instance_of(&loan.stream());
    return own != nullptr ? *own : default_instance();
  }
};

}  // namespace stiva::detail
