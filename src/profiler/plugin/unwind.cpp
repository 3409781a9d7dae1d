// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/unwind.hpp"

#include <atomic>
#include <span>

#include <unwind.h>

namespace stiva::profiler {
namespace {

constexpr std::uint32_t always_taken = 16;
constexpr std::uint32_t sampling_period = 67;  // a prime, so that it visits each place of a loop in turn

struct SamplerSlot {
  std::atomic<std::uint64_t> key = 0;
  std::atomic<std::uint32_t> visits = 0;
};
constinit std::array<SamplerSlot, StackSample::slots> sampler_slots;

_Unwind_Reason_Code add_address(_Unwind_Context* context, void* room) {
  auto& rest = *static_cast<std::span<std::uintptr_t>*>(room);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (rest.empty() || address == 0) return _URC_END_OF_STACK;
  rest.front() = address;
  rest = rest.subspan(1);
  return _URC_NO_REASON;
}

}  // namespace

StackSample Unwinder::take() {
  std::span<std::uintptr_t> rest = addresses_;
  _Unwind_Backtrace(add_address, &rest);
  const std::size_t size = (addresses_.size() - rest.size()) * sizeof(std::uintptr_t);
  return {StackSample::slots, {reinterpret_cast<const char*>(addresses_.data()), size}};
}

StackSample Unwinder::sample(std::string_view name, std::uint64_t variant) {
  auto key = reinterpret_cast<std::uint64_t>(__builtin_frame_address(0));
  const auto mix = [&](std::uint64_t value) { key = (key ^ value ^ key >> 32) * 0x9e3779b97f4a7c15; };
  mix(variant);
  // Only the start of a number counts, or a label with the step's number in it would always be new.
  std::size_t digits = 0;
  for (const char letter : name.substr(0, 256)) {
    digits = letter >= '0' && letter <= '9' ? digits + 1 : 0;
    if (digits <= 2) mix(static_cast<unsigned char>(letter));
  }
  const auto index = static_cast<std::uint32_t>((key >> 32) % StackSample::slots);

  // Threads that race here only change which stacks are taken.
  SamplerSlot& slot = sampler_slots[index];
  const bool is_known = slot.key.load(std::memory_order_relaxed) == key;
  const std::uint32_t visits = is_known ? slot.visits.load(std::memory_order_relaxed) : 0;
  slot.key.store(key, std::memory_order_relaxed);
  slot.visits.store(visits + 1, std::memory_order_relaxed);
  return {index, visits < always_taken || visits % sampling_period == 0 ? take().addresses : ""};
}

}  // namespace stiva::profiler
