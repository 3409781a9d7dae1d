// SPDX-License-Identifier: Apache-2.0
#include <mutex>
#include <vector>

#include <stiva/detail/backend/device.hpp>

#include "backend/native/events.hpp"
#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

gpu::Queue queue_of(const DeviceExec& exec) { return {gpu::stream_of(exec), gpu::device_of(exec)}; }

struct CreatedStreams {
  std::mutex mutex;
  std::vector<STIVA_GPU(Stream_t)> all;
};

CreatedStreams& created_streams() {
  static Immortal<CreatedStreams> streams;
  return *streams;
}

}  // namespace

// Asking the driver costs a quarter of a lock. A handle and a Tools id come back together only after Kokkos
// has ended their instance, which waits for its work, so the earlier id serves as well as a new one.
pool::StreamId DeviceStream::id() const {
  struct Known {
    STIVA_GPU(Stream_t) stream;
    std::uint32_t tools_id;
    pool::StreamId id;
  };
  constexpr std::size_t slots = 16;
  thread_local Known recent[slots];
  const std::uint32_t tools_id = Kokkos::Tools::Experimental::device_id(exec());
  Known& known = recent[tools_id % slots];
  if (known.tools_id != tools_id || known.stream != gpu::stream_of(exec()))
    known = {gpu::stream_of(exec()), tools_id, unique_id()};
  return known.id;
}

std::uint64_t DeviceStream::unique_id() const {
  gpu::attach_thread(device());
  unsigned long long number = 0;
  gpu::require_success(gpu::get_stream_id(gpu::stream_of(exec()), &number), "identify a stream");
  // HIP numbers each device's null stream alike. The sum is never pool::synchronous.
  return number + (static_cast<std::uint64_t>(device() + 1) << 56);
}

int DeviceStream::device() const { return gpu::device_of(exec()); }
bool DeviceStream::is_capturing() const { return gpu::is_capturing(queue_of(exec())); }
bool DeviceStream::is_idle() const { return gpu::is_idle(queue_of(exec())); }
std::shared_ptr<pool::Mark> DeviceStream::mark() const { return gpu::mark(queue_of(exec())); }
void DeviceStream::wait_for(const pool::Mark& point) const { gpu::wait_for(queue_of(exec()), point); }

void DeviceStream::wait() const {
  const gpu::BesideCapture allowed(device());
  InstanceStream::wait();
}

bool backend::has_events() { return true; }
bool backend::is_native() { return true; }

DeviceExec backend::create_instance(const DeviceExec& beside, Priority priority) {
  const gpu::OnDevice current(gpu::device_of(beside));
  int least = 0;
  int greatest = 0;
  gpu::succeeded(STIVA_GPU(DeviceGetStreamPriorityRange)(&least, &greatest));
  const int level = priority == Priority::High ? greatest : priority == Priority::Low ? least : 0;
  STIVA_GPU(Stream_t) stream = nullptr;
  gpu::require_success(STIVA_GPU(StreamCreateWithPriority)(&stream, STIVA_GPU(StreamNonBlocking), level),
                       "create a stream for a queue");
  const std::lock_guard lock(created_streams().mutex);
  created_streams().all.push_back(stream);
  return DeviceExec(stream);
}

void backend::shut_down() {
  gpu::destroy_events();
  for (const auto stream : created_streams().all) gpu::succeeded(STIVA_GPU(StreamDestroy)(stream));
}

}  // namespace stiva::detail
