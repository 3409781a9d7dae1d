// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stdexcept>
#include <string>

// The build puts cuda/ or hip/ on the include path.
#include "gpu_api.hpp"

// The rules for calling the vendor's runtime.

namespace stiva::detail::gpu {

using Error = STIVA_GPU(Error_t);

/// For a call whose failure is only an answer. It must not be left as the last error, where Kokkos would take
/// it for a kernel's.
inline bool succeeded(Error status) {
  if (status != STIVA_GPU(Success)) static_cast<void>(STIVA_GPU(GetLastError)());
  return status == STIVA_GPU(Success);
}

inline void require_success(Error status, const char* what) {
  if (!succeeded(status))
    throw std::runtime_error(std::string("stiva: cannot ") + what + ": " + STIVA_GPU(GetErrorString)(status));
}

/// Comes before any other call. A new thread's first would make a context on device 0, which takes memory
/// there.
inline void attach_thread(int device) {
  thread_local bool is_attached = false;
  if (is_attached || device < 0) return;
  if (!thread_has_device()) succeeded(STIVA_GPU(SetDevice)(device));
  is_attached = true;
}

/// Makes a device the thread's current one for a scope.
class OnDevice {
 public:
  explicit OnDevice(int device) {
    attach_thread(device);
    succeeded(STIVA_GPU(GetDevice)(&before_));
    succeeded(STIVA_GPU(SetDevice)(device));
  }
  OnDevice(const OnDevice&) = delete;
  ~OnDevice() { succeeded(STIVA_GPU(SetDevice)(before_)); }

 private:
  int before_ = 0;
};

/// For a scope, lets this thread ask about and wait for one stream while another captures a graph. In the
/// default mode that would break the capture.
class BesideCapture {
 public:
  explicit BesideCapture(int device) {
    attach_thread(device);
    swap_mode();
  }
  BesideCapture(const BesideCapture&) = delete;
  ~BesideCapture() { swap_mode(); }

 private:
  void swap_mode() { succeeded(STIVA_GPU(ThreadExchangeStreamCaptureMode)(&mode_)); }
  STIVA_GPU(StreamCaptureMode) mode_ = STIVA_GPU(StreamCaptureModeRelaxed);
};

}  // namespace stiva::detail::gpu
