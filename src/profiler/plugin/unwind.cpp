// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/unwind.hpp"

#include <atomic>

#include <unwind.h>

namespace stiva::profiler {
namespace {

using Word = std::uintptr_t;
constexpr std::size_t max_frames = Unwinder::max_frames;

/// A stack that was unwound. It does not change once it is in a bucket, so readers need no lock.
struct KnownStack {
  const KnownStack* next = nullptr;
  const Word* frame = nullptr;  ///< of Unwinder::take
  std::size_t depth = 0;
  std::array<std::uint32_t, max_frames> offsets{};  ///< of each return address, in words above `frame`
  std::array<Word, max_frames> addresses{};
};

constinit std::array<KnownStack, 8192> known_stacks;
constinit std::atomic<std::size_t> known_count = 0;
constinit std::array<std::atomic<const KnownStack*>, 4096> buckets{};

/// The words belong to other functions' frames, which a sanitizer may have fenced off.
[[gnu::no_sanitize("address", "thread")]] Word word_at(const Word* place) { return *place; }

/// A return address that matches names the caller, and so the size of its frame. The next offset is then one
/// of the present stack too.
bool is_present(const KnownStack& stack, const Word* frame) {
  if (stack.frame != frame) return false;
  for (std::size_t i = 0; i < stack.depth; ++i)
    if (word_at(frame + stack.offsets[i]) != stack.addresses[i]) return false;
  return true;
}

struct Walk {
  KnownStack stack;
  const Word* below;  ///< where the last frame ended
  bool has_all_offsets = true;
};

/// A return address is the top word of the callee's frame on x86-64, and near its bottom on AArch64.
const Word* find_return_address(Word address, const Word* begin, const Word* end) {
  constexpr std::ptrdiff_t largest_frame = 1 << 17;  // beyond it, a signal handler has changed stacks
  if (end <= begin || end - begin > largest_frame) return nullptr;
  if (word_at(end - 1) == address) return end - 1;
  for (; begin < end; ++begin)
    if (word_at(begin) == address) return begin;
  return nullptr;
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* state) {
  Walk& walk = *static_cast<Walk*>(state);
  KnownStack& stack = walk.stack;
  const Word address = _Unwind_GetIP(context);
  const auto* const callee_end = reinterpret_cast<const Word*>(_Unwind_GetCFA(context));
  if (stack.depth == max_frames || address == 0) return _URC_END_OF_STACK;
  if (stack.depth == 0 && callee_end <= stack.frame) return _URC_NO_REASON;  // take() and what it calls

  const Word* const place =
      walk.has_all_offsets ? find_return_address(address, walk.below, callee_end) : nullptr;
  walk.has_all_offsets = place != nullptr;
  walk.below = callee_end;
  if (place != nullptr) stack.offsets[stack.depth] = static_cast<std::uint32_t>(place - stack.frame);
  stack.addresses[stack.depth++] = address;
  return _URC_NO_REASON;
}

void remember(const KnownStack& stack, std::atomic<const KnownStack*>& bucket) {
  const std::size_t index = known_count.fetch_add(1, std::memory_order_relaxed);
  if (index >= known_stacks.size()) return;
  KnownStack& entry = known_stacks[index] = stack;
  while (!bucket.compare_exchange_weak(entry.next, &entry, std::memory_order_acq_rel)) {
  }
}

std::string_view bytes_of(const Word* addresses, std::size_t depth) {
  return {reinterpret_cast<const char*>(addresses), depth * sizeof(Word)};
}

}  // namespace

std::string_view Unwinder::take() {
  const auto* const frame = static_cast<const Word*>(__builtin_frame_address(0));
  auto& bucket = buckets[reinterpret_cast<Word>(frame) / 16 % buckets.size()];
  for (const KnownStack* stack = bucket.load(std::memory_order_acquire); stack != nullptr;
       stack = stack->next)
    if (is_present(*stack, frame)) return bytes_of(stack->addresses.data(), stack->depth);

  Walk walk{{.frame = frame}, frame};
  _Unwind_Backtrace(add_frame, &walk);
  if (walk.has_all_offsets && walk.stack.depth > 0) remember(walk.stack, bucket);
  addresses_ = walk.stack.addresses;
  return bytes_of(addresses_.data(), walk.stack.depth);
}

}  // namespace stiva::profiler
