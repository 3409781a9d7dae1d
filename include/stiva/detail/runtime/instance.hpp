// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/pool/borrower.hpp>

// Execution space instances as the pool's streams.
namespace stiva::detail {

/// Whether a kernel is done when its launch returns.
template <class Exec>
inline constexpr bool is_synchronous = false;
#ifdef KOKKOS_ENABLE_SERIAL
template <>
inline constexpr bool is_synchronous<Kokkos::Serial> = true;
#endif
#ifdef KOKKOS_ENABLE_OPENMP
template <>
inline constexpr bool is_synchronous<Kokkos::OpenMP> = true;
#endif
#ifdef KOKKOS_ENABLE_THREADS
template <>
inline constexpr bool is_synchronous<Kokkos::Threads> = true;
#endif

/// The portable path: Kokkos' public calls alone.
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

template <class Exec>
struct StreamFor {
  using type = InstanceStream<Exec>;
};

#ifdef STIVA_NATIVE_CUDA
class STIVA_API CudaStream final : public InstanceStream<Kokkos::Cuda> {
 public:
  using InstanceStream::InstanceStream;
  pool::StreamId id() const override;
  bool is_capturing() const override;
  bool is_idle() const override;
  std::shared_ptr<pool::Mark> mark() const override;
  void wait_for(const pool::Mark& point) const override;
};

template <>
struct StreamFor<Kokkos::Cuda> {
  using type = CudaStream;
};
#endif

template <class Exec>
using StreamOf = typename StreamFor<Exec>::type;

template <class Exec>
bool is_capturing(const Exec& exec) {
  if constexpr (std::is_same_v<StreamOf<Exec>, InstanceStream<Exec>>)
    return false;
  else
    return StreamOf<Exec>(exec).is_capturing();
}

/// Starts Stiva at its first use. Throws MisuseError before Kokkos::initialize and after Kokkos::finalize,
/// and std::invalid_argument for a setting that cannot be read.
STIVA_API void require_running();

/// Runs `action` in Kokkos::finalize, after the borrowers were cleared; the last one given runs first.
/// Thread-safe.
STIVA_API void at_finalize(std::function<void()> action);

/// Kept until finalize, because making one may allocate. Calls require_running().
STIVA_API const Kokkos::DefaultExecutionSpace& default_instance();

/// Opens a borrower for `exec`, which the caller owns.
template <class Exec>
pool::Borrower& open_borrower(const Exec& exec) {
  static_assert(Kokkos::is_execution_space_v<Exec>,
                "stiva: the first argument must be an execution space instance");
  const Kokkos::DefaultExecutionSpace& usual = default_instance();
  pool::Borrower& borrower = pool::Borrower::open();
  if constexpr (std::is_same_v<Exec, Kokkos::DefaultExecutionSpace>) {
    if (exec == usual) {
      borrower.set_stream<StreamOf<Exec>>(&usual);
      return borrower;
    }
  }
  borrower.set_stream<StreamOf<Exec>>(exec);
  return borrower;
}

/// The instance of a borrower that was opened for an Exec. Throws MisuseError after finalize.
template <class Exec>
const Exec& instance_of(const pool::Borrower& borrower) {
  return static_cast<const InstanceStream<Exec>&>(borrower.stream()).exec();
}

/// A counted handle on a borrower. Like a View, it can be copied in a kernel, where it counts nothing.
class BorrowerRef {
 public:
  BorrowerRef() = default;
  explicit BorrowerRef(pool::Borrower& opened) : borrower_(&opened) {}
  KOKKOS_FUNCTION BorrowerRef(const BorrowerRef& other) noexcept : borrower_(other.borrower_) {
    KOKKOS_IF_ON_HOST((if (borrower_ != nullptr) borrower_->share();))
  }
  KOKKOS_FUNCTION BorrowerRef(BorrowerRef&& other) noexcept : borrower_(other.borrower_) {
    other.borrower_ = nullptr;
  }
  KOKKOS_FUNCTION BorrowerRef& operator=(BorrowerRef other) noexcept {
    Kokkos::kokkos_swap(borrower_, other.borrower_);
    return *this;
  }
  KOKKOS_FUNCTION ~BorrowerRef() { KOKKOS_IF_ON_HOST((if (borrower_ != nullptr) borrower_->drop();)) }

  /// Null for a default-constructed or moved-from handle.
  KOKKOS_FUNCTION pool::Borrower* get() const { return borrower_; }
  pool::Borrower* operator->() const { return borrower_; }

 private:
  pool::Borrower* borrower_ = nullptr;
};

/// Keeps an instance until the last copy ends or Kokkos is finalized, whichever comes first.
template <class Exec>
class KeptInstance : public BorrowerRef {
 public:
  KeptInstance() = default;
  explicit KeptInstance(const Exec& exec) : BorrowerRef(open_borrower(exec)) {}

  /// False after a move, and after finalize.
  bool is_open() const { return get() != nullptr && !get()->is_closed(); }
  const Exec& exec() const { return instance_of<Exec>(opened()); }
  const pool::Stream& stream() const { return opened().stream(); }

 private:
  const pool::Borrower& opened() const {
    if (get() == nullptr) throw MisuseError("stiva: an object was used after it was moved from");
    return *get();
  }
};

}  // namespace stiva::detail
