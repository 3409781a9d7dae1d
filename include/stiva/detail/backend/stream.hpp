// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <type_traits>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/detail/pool/interfaces.hpp>

// Execution space instances as the pool's streams.

namespace stiva::detail {

/// Any instance, through Kokkos' public calls alone.
template <class Exec>
class InstanceStream : public pool::Stream {
 public:
  explicit InstanceStream(const Exec& exec) : copy_(exec), exec_(*copy_) {}
  /// For an instance that outlives this object. Copying one costs two atomic operations.
  explicit InstanceStream(const Exec* lasting) : exec_(*lasting) {}
  InstanceStream(const InstanceStream&) = delete;

  const Exec& exec() const { return exec_; }

  // Kokkos reuses a Tools id only after it has destroyed the instance, which waits for its work.
  pool::StreamId id() const override {
    if constexpr (is_synchronous<Exec>)
      return pool::synchronous;
    else
      return pool::StreamId{1} << 63 | Kokkos::Tools::Experimental::device_id(exec_);
  }
  int device() const override {
    namespace tools = Kokkos::Tools::Experimental;
    return is_synchronous<Exec>
               ? 0
               : static_cast<int>(tools::identifier_from_devid(tools::device_id(exec_)).device_id);
  }
  bool is_idle() const override { return is_synchronous<Exec>; }
  void wait() const override {
    if constexpr (!is_synchronous<Exec>) exec_.fence("stiva::wait");
  }

 private:
  std::optional<Exec> copy_;
  const Exec& exec_;
};

/// A device's instance. Each back end defines these members.
class STIVA_API DeviceStream final : public InstanceStream<DeviceExec> {
 public:
  using InstanceStream::InstanceStream;
  pool::StreamId id() const override;
  /// Slower than id(), but no later stream has it, where the back end can promise that. Not while capturing.
  std::uint64_t unique_id() const;
  int device() const override;
  bool is_capturing() const override;
  bool is_idle() const override;
  std::shared_ptr<pool::Mark> mark() const override;
  void wait() const override;
  void wait_for(const pool::Mark& point) const override;
};

template <class Exec>
using StreamOf = std::conditional_t<is_device<Exec>, DeviceStream, InstanceStream<Exec>>;

template <class Exec>
bool is_capturing([[maybe_unused]] const Exec& exec) {
  if constexpr (is_device<Exec>)
    return DeviceStream(&exec).is_capturing();
  else
    return false;
}

}  // namespace stiva::detail
