// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <set>
#include <utility>

// A runtime with four devices that keeps CUDA's rules for contexts, captures and errors.

#define STIVA_GPU(name) ::stiva::test::gpu::name

namespace stiva::test::gpu {

enum Error_t {
  Success,
  ErrorNotReady,
  ErrorStreamCaptureImplicit,
  ErrorForbiddenDuringCapture,
  ErrorIllegalAddress
};
enum StreamCaptureMode { StreamCaptureModeGlobal, StreamCaptureModeRelaxed };
enum StreamCaptureStatus { StreamCaptureStatusNone, StreamCaptureStatusActive };
inline constexpr unsigned EventDisableTiming = 2;

struct Stream {
  Error_t state = Success;  ///< of the work that it has
  bool is_capturing = false;
};
using Stream_t = Stream*;
using Event_t = Stream**;

inline struct Process {
  std::set<int> contexts;
  bool has_capture = false;
  bool has_broken_capture = false;
} process;
inline std::deque<Stream*> events;

inline thread_local struct Thread {
  int device = -1;
  StreamCaptureMode mode = StreamCaptureModeGlobal;
  Error_t last_error = Success;
} thread;

inline Error_t SetDevice(int device) {
  process.contexts.insert(thread.device = device);
  return Success;
}

/// Any call gives a new thread a context on device 0.
inline Error_t answer(Error_t error) {
  if (thread.device < 0) SetDevice(0);
  if (error != Success) thread.last_error = error;
  return error;
}

inline Error_t query(Error_t state) {
  const bool is_forbidden = process.has_capture && thread.mode == StreamCaptureModeGlobal;
  process.has_broken_capture |= is_forbidden;
  return answer(is_forbidden ? ErrorForbiddenDuringCapture : state);
}

inline Error_t GetDevice(int* device) { return *device = thread.device < 0 ? 0 : thread.device, Success; }
inline Error_t GetLastError() { return std::exchange(thread.last_error, Success); }
inline Error_t PeekAtLastError() { return thread.last_error; }
inline const char* GetErrorString(Error_t error) {
  return error == ErrorIllegalAddress ? "illegal address" : "other";
}
inline Error_t ThreadExchangeStreamCaptureMode(StreamCaptureMode* mode) {
  return std::swap(*mode, thread.mode), answer(Success);
}
inline Error_t get_capture_status(Stream_t stream, StreamCaptureStatus* status) {
  return *status = stream->is_capturing ? StreamCaptureStatusActive : StreamCaptureStatusNone,
         answer(Success);
}
inline Error_t StreamQuery(Stream_t stream) {
  process.has_broken_capture |= stream->is_capturing;
  return query(stream->state);
}
inline Error_t StreamWaitEvent(Stream_t /*stream*/, Event_t /*event*/, unsigned /*flags*/) {
  return answer(Success);
}
inline Error_t EventCreateWithFlags(Event_t* event, unsigned /*flags*/) {
  return *event = &events.emplace_back(), answer(Success);
}
inline Error_t EventDestroy(Event_t /*event*/) { return answer(Success); }
inline Error_t EventRecord(Event_t event, Stream_t stream) { return *event = stream, answer(Success); }
inline Error_t EventQuery(Event_t event) { return query((*event)->state); }
inline Error_t EventSynchronize(Event_t event) {
  if ((*event)->state == ErrorNotReady) (*event)->state = Success;
  return EventQuery(event);
}

}  // namespace stiva::test::gpu

namespace stiva::detail::gpu {
inline bool thread_has_device() { return test::gpu::thread.device >= 0; }
}  // namespace stiva::detail::gpu
