// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>

#include <Kokkos_Core.hpp>

#include <stiva/detail/launch/launcher.hpp>

namespace stiva::detail {

/// An index that is out of range, and where it was.
struct Fault {
  std::int64_t place;
  std::int64_t index;
};

/// Under STIVA_CHECK, keeps one of the faults that kernels find. Otherwise it keeps none.
class FaultLog {
 public:
  template <class Exec>
  explicit FaultLog(Launcher<Exec>& launcher) {
    if (settings().check)
      *(entry_ = static_cast<Entry*>(launcher.workspace.host_visible(sizeof(Entry)))) = {};
  }

  KOKKOS_FORCEINLINE_FUNCTION void record(const Fault& fault) const {
    if (entry_ != nullptr && Kokkos::atomic_exchange(&entry_->is_taken, 1) == 0) entry_->fault = fault;
  }

  /// Waits for the instance if there is a log.
  template <class Exec>
  std::optional<Fault> read(const Exec& exec) const {
    if (entry_ == nullptr) return std::nullopt;
    exec.fence("stiva::check");
    return entry_->is_taken != 0 ? std::optional(entry_->fault) : std::nullopt;
  }

 private:
  struct Entry {
    int is_taken;
    Fault fault;
  };
  Entry* entry_ = nullptr;
};

}  // namespace stiva::detail
