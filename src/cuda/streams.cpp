// SPDX-License-Identifier: Apache-2.0
#include <cuda_runtime.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <vector>

#include <stiva/detail/runtime/instance.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

void require_success(cudaError_t error, const char* call) {
  if (error != cudaSuccess)
    throw std::runtime_error(std::string("stiva: ") + call + ": " + cudaGetErrorString(error));
}

/// A query must not leave its "not yet" behind as the thread's last error, which Kokkos may look at.
bool is_finished(cudaError_t answer) {
  if (answer == cudaErrorNotReady && cudaPeekAtLastError() == cudaErrorNotReady) cudaGetLastError();
  return answer == cudaSuccess;
}

/// Creating an event costs several times as much as recording one.
class EventStore {
 public:
  EventStore() {
    at_finalize([this] { destroy_all(); });
  }

  static EventStore& instance() {
    static Immortal<EventStore> store;
    return *store;
  }

  /// Null if the driver has none.
  cudaEvent_t get(int device) {
    const std::lock_guard lock(mutex_);
    std::vector<cudaEvent_t>& spare = spare_[device];
    cudaEvent_t event = nullptr;
    if (!spare.empty()) {
      event = spare.back();
      spare.pop_back();
    } else if (cudaSetDevice(device) == cudaSuccess &&
               cudaEventCreateWithFlags(&event, cudaEventDisableTiming) == cudaSuccess) {
      all_.push_back(event);
    }
    return event;
  }

  void put(int device, cudaEvent_t event) {
    const std::lock_guard lock(mutex_);
    if (!is_closed_) spare_[device].push_back(event);
  }

  /// After finalize the events are gone, and all work is done.
  bool is_closed() const { return is_closed_; }

 private:
  void destroy_all() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (cudaEvent_t event : all_) cudaEventDestroy(event);
  }

  std::mutex mutex_;
  std::map<int, std::vector<cudaEvent_t>> spare_;
  std::vector<cudaEvent_t> all_;
  bool is_closed_ = false;
};

class EventMark final : public pool::Mark {
 public:
  EventMark(int device, cudaEvent_t event) : device_(device), event_(event) {}
  EventMark(const EventMark&) = delete;
  // A stream that waits for the event keeps waiting for this record of it, whatever is recorded next.
  ~EventMark() override { EventStore::instance().put(device_, event_); }

  bool ready() const override {
    return EventStore::instance().is_closed() || is_finished(cudaEventQuery(event_));
  }
  void wait() const override {
    if (!EventStore::instance().is_closed())
      require_success(cudaEventSynchronize(event_), "cudaEventSynchronize");
  }
  cudaEvent_t event() const { return event_; }

 private:
  int device_;
  cudaEvent_t event_;
};

pool::StreamId id_of(cudaStream_t stream) {
  unsigned long long id = 0;
  require_success(cudaStreamGetId(stream, &id), "cudaStreamGetId");
  return id + 1;  // never pool::synchronous
}

}  // namespace

pool::StreamId CudaStream::id() const {
  // Handles are reused, but not that of the default instance, which lives as long as Kokkos.
  static const cudaStream_t default_stream = Kokkos::Cuda().cuda_stream();
  if (exec().cuda_stream() != default_stream) return id_of(exec().cuda_stream());
  static const pool::StreamId default_id = id_of(default_stream);
  return default_id;
}

bool CudaStream::is_capturing() const {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  // The legacy stream answers with this error while a stream that it would wait for is capturing.
  if (cudaStreamIsCapturing(exec().cuda_stream(), &status) == cudaErrorStreamCaptureImplicit) {
    cudaGetLastError();
    return true;
  }
  return status != cudaStreamCaptureStatusNone;
}

// A query would break a capture, and a recorded event would belong to its graph.
bool CudaStream::is_idle() const {
  return !is_capturing() && is_finished(cudaStreamQuery(exec().cuda_stream()));
}

std::shared_ptr<pool::Mark> CudaStream::mark() const {
  if (is_capturing()) return nullptr;
  const cudaEvent_t event = EventStore::instance().get(exec().cuda_device());
  if (event == nullptr) return nullptr;
  auto point = std::make_shared<EventMark>(exec().cuda_device(), event);
  return cudaEventRecord(event, exec().cuda_stream()) == cudaSuccess ? point : nullptr;
}

void CudaStream::wait_for(const pool::Mark& point) const {
  // No other stream of a CUDA build makes marks.
  const cudaEvent_t event = static_cast<const EventMark&>(point).event();
  require_success(cudaStreamWaitEvent(exec().cuda_stream(), event, cudaEventWaitDefault),
                  "cudaStreamWaitEvent");
}

}  // namespace stiva::detail
