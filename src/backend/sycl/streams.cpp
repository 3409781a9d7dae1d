// SPDX-License-Identifier: Apache-2.0
// Kokkos numbers SYCL instances by their place in a list, and every device alike, so identities come from
// SYCL.

#include <algorithm>
#include <functional>
#include <mutex>
#include <vector>

#include <stiva/detail/backend/device.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

class SyclMark final : public pool::Mark {
 public:
  explicit SyclMark(sycl::event event) : event_(std::move(event)) {}

  bool ready() const override {
    if (event_.get_info<sycl::info::event::command_execution_status>() !=
        sycl::info::event_command_status::complete)
      return false;
    wait();  // throws what the work has reported
    return true;
  }
  void wait() const override { sycl::event(event_).wait_and_throw(); }
  const sycl::event& event() const { return event_; }

 private:
  sycl::event event_;
};

/// The devices of the first platform in use keep SYCL's numbers. Others follow as they are met.
int number_of(const sycl::device& device) {
  static Immortal<std::mutex> mutex;
  static Immortal<std::vector<sycl::device>> known(device.get_platform().get_devices());
  const std::lock_guard lock(*mutex);
  auto place = std::find(known->begin(), known->end(), device);
  if (place == known->end()) place = known->insert(place, device);
  return static_cast<int>(place - known->begin());
}

}  // namespace

// The hash is the address of the queue's state. It comes back only after Kokkos has ended the last instance
// on that queue, which waits for its work.
pool::StreamId DeviceStream::id() const { return std::hash<sycl::queue>()(exec().sycl_queue()); }
std::uint64_t DeviceStream::unique_id() const { return id(); }

int DeviceStream::device() const {
  // Most programs have one device, and then threads share no lock.
  const sycl::device mine = exec().sycl_queue().get_device();
  static const Immortal<sycl::device> first(mine);
  static const int first_number = number_of(*first);
  return mine == *first ? first_number : number_of(mine);
}

bool DeviceStream::is_capturing() const { return false; }

bool DeviceStream::is_idle() const {
  try {
    return exec().sycl_queue().ext_oneapi_empty();
  } catch (const sycl::exception&) {  // not every driver can tell
    return false;
  }
}

std::shared_ptr<pool::Mark> DeviceStream::mark() const {
  return std::make_shared<SyclMark>(exec().sycl_queue().ext_oneapi_submit_barrier());
}

void DeviceStream::wait() const { InstanceStream::wait(); }

void DeviceStream::wait_for(const pool::Mark& point) const {
  // No other stream of this build makes marks.
  exec().sycl_queue().ext_oneapi_submit_barrier({static_cast<const SyclMark&>(point).event()});
}

bool backend::has_events() { return true; }

}  // namespace stiva::detail
