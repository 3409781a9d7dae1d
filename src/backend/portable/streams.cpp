// SPDX-License-Identifier: Apache-2.0
// Streams that can only be waited for as a whole.

#include <stiva/detail/backend/device.hpp>

namespace stiva::detail {

pool::StreamId DeviceStream::id() const { return InstanceStream::id(); }
std::uint64_t DeviceStream::unique_id() const { return id(); }
int DeviceStream::device() const { return InstanceStream::device(); }
bool DeviceStream::is_capturing() const { return false; }
bool DeviceStream::is_idle() const { return false; }
std::shared_ptr<pool::Mark> DeviceStream::mark() const { return nullptr; }
void DeviceStream::wait() const { InstanceStream::wait(); }
void DeviceStream::wait_for(const pool::Mark& point) const { point.wait(); }

bool backend::has_events() { return false; }

}  // namespace stiva::detail
