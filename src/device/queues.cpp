// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <array>
#include <deque>
#include <mutex>

#include <stiva/detail/device/ordering.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

// A new queue on a busy stream would wait for work that is not its own, so up to this many are passed over.
// The portable path cannot tell which are busy.
#ifdef STIVA_NATIVE_CUDA
constexpr std::size_t most_busy_spares = 16;
#else
constexpr std::size_t most_busy_spares = 0;
#endif

/// An instance is kept with its stream, because making one allocates and ending one fences.
struct Spares {
  std::mutex mutex;
  std::array<std::deque<KeptInstance<driver::Instance>>, 3> by_priority;  // oldest first
};

Spares& spares() {
  static Immortal<Spares> all;
  return *all;
}

}  // namespace

KeptInstance<driver::Instance> take_stream(Priority priority) {
  {
    const std::lock_guard lock(spares().mutex);
    auto& streams = spares().by_priority.at(static_cast<std::size_t>(priority));
    auto found = std::ranges::find_if(streams, [](const auto& spare) { return spare.stream().is_idle(); });
    if (found == streams.end() && streams.size() > most_busy_spares) found = streams.begin();
    if (found != streams.end()) {
      KeptInstance<driver::Instance> stream = std::move(*found);
      streams.erase(found);
      return stream;
    }
  }
  return driver::create_stream(priority);
}

void recycle_stream(KeptInstance<driver::Instance> stream, Priority priority) noexcept {
  if (!stream.is_open()) return;
  const std::lock_guard lock(spares().mutex);
  spares().by_priority[static_cast<std::size_t>(priority)].push_back(std::move(stream));
}

}  // namespace stiva::detail
