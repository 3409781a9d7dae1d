// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include <stiva/detail/pool/interfaces.hpp>

#include "backend/native/calls.hpp"

// Ordering on the vendor's streams. It needs no Kokkos, so tests can run it on a stand-in runtime.

namespace stiva::detail::gpu {

struct Queue {
  STIVA_GPU(Stream_t) stream;
  int device;
};

inline bool is_capturing(const Queue& queue) {
  attach_thread(queue.device);
  auto status = STIVA_GPU(StreamCaptureStatusNone);
  const Error answer = get_capture_status(queue.stream, &status);
  // The legacy stream answers with this error while a stream that it would wait for is capturing.
  return succeeded(answer) ? status != STIVA_GPU(StreamCaptureStatusNone)
                           : answer == STIVA_GPU(ErrorStreamCaptureImplicit);
}

// As the members of pool::Stream.
bool is_idle(const Queue& queue);
std::shared_ptr<pool::Mark> mark(const Queue& queue);
void wait_for(const Queue& queue, const pool::Mark& point);

/// Every mark is ready from now on.
void destroy_events();

}  // namespace stiva::detail::gpu
