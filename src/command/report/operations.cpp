// SPDX-License-Identifier: Apache-2.0
#include "command/report/operations.hpp"

#include <algorithm>
#include <array>

#include "command/report/words.hpp"
#include "profiler/format/fence_names.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

// The parts of a call's own time that Stiva saves, as measured in real programs (docs/performance.md).
constexpr double of_reduction = 0.15;
constexpr double of_scan = 0.35;
constexpr double of_small_copy = 0.15;
constexpr double of_large_copy = 0.6;
constexpr double of_header = 0.8;

constexpr Bytes large_copy = 2 << 20, small_copy = 8 << 10;

/// A program may take Kokkos Tools' callbacks for itself. Its reductions' fences then outnumber them.
bool are_all_seen(const Profile& profile) {
  if (!profile.operations) return false;
  Count fences = 0, calls = 0;
  for (const Fence& fence : profile.fences)
    if (cause_of(fence.name) == FenceCause::Result) add_to(fences, fence.count);
  for (const Operation& operation : *profile.operations)
    if (operation.call != Call::Copy) add_to(calls, operation.times.count);
  return calls >= fences;
}

/// Of one call, on average.
double own_ns(const CallTimes& times) { return share_of(times.own_ns, times.own_count); }

/// The least own time of any reduction or scan, or 0 if none is known. It is assumed for those that always
/// had other kernels queued before them.
double quickest_own_ns(const std::vector<Operation>& operations) {
  double quickest = 0;
  for (const Operation& operation : operations)
    if (const double own = own_ns(operation.times); operation.call != Call::Copy && own > 0)
      quickest = quickest == 0 ? own : std::min(quickest, own);
  return quickest;
}

/// The waits for a result that Kokkos delivered, and that Stiva would deliver sooner.
Count waits_for_kokkos(const CallTimes& times) { return times.waits - std::min(times.waits, times.polls); }

/// Kokkos names a kernel that has no label by its type, which tells a reader nothing.
bool is_type_name(std::string_view label) {
  return std::ranges::any_of(std::array{"CombinedFunctorReducer", "__nv_", "lambda(", "(lambda"},
                             [&](const char* part) { return label.find(part) != std::string_view::npos; });
}

double saving_on_copy(const Profile& profile, const Operation& operation) {
  if (!operation.copy || profile.copies[*operation.copy].fill) return 0;
  const Copy& copy = profile.copies[*operation.copy];
  const bool is_download = profile.spaces[copy.to_space].name == "Host";
  if (!is_download && profile.spaces[copy.from_space].name != "Host") return 0;
  const Bytes size = operation.bytes / std::max<Count>(operation.times.count, 1);
  const double part = size >= large_copy                  ? of_large_copy
                      : is_download && size <= small_copy ? of_small_copy
                                                          : 0;
  return part * own_ns(operation.times) * static_cast<double>(operation.times.waits);
}

double saving_on(const Profile& profile, const Operation& operation, double quickest) {
  if (!operation.on_gpu || profile.drop_in) return 0;
  if (operation.call == Call::Copy) return saving_on_copy(profile, operation);
  const CallTimes& times = operation.times;
  return (operation.call == Call::Scan ? of_scan : of_reduction) *
         (times.own_count > 0 ? own_ns(times) : quickest) * static_cast<double>(waits_for_kokkos(times));
}

/// The host reads and writes none of such a copy's memory, and so has no reason to wait for it.
bool stays_on_device(const Profile& profile, const Copy& copy) {
  return !is_host_space(profile.spaces[copy.to_space].name) &&
         (copy.fill || !is_host_space(profile.spaces[copy.from_space].name));
}

Nanoseconds at_most(double time, Nanoseconds limit) {
  return time < static_cast<double>(limit) ? static_cast<Nanoseconds>(time) : limit;
}

}  // namespace

void OperationSums::add(const Profile& profile, const std::vector<Origin>& origins, const MainLoop& loop) {
  are_all_seen_ = are_all_seen_ && are_all_seen(profile);
  if (!profile.operations) return;
  const CallTimes& headers = profile.headers;
  has_gpu_ = has_gpu_ || headers.count > 0;
  add_to(saving_ns_,
         at_most(of_header * own_ns(headers) * static_cast<double>(headers.count), headers.time_ns));

  const double quickest = quickest_own_ns(*profile.operations);
  for (const Operation& operation : *profile.operations) {
    const Origin& origin = origins[operation.stack];
    const CallTimes& times = operation.times;
    const std::string label = is_type_name(operation.label) ? "" : operation.label;
    OperationTotal& total = rows_[{operation.call, label, origin.where()}];
    if (total.count == 0) total = {operation.call, label, origin};
    const Nanoseconds saving = at_most(saving_on(profile, operation, quickest), times.time_ns);
    if (operation.call != Call::Copy && quickest == 0 && waits_for_kokkos(times) > 1) has_own_times_ = false;
    add_to(total.count, times.count);
    add_to(total.time_ns, times.time_ns);
    add_to(total.waits, times.waits);
    add_to(total.saving_ns, saving);
    add_to(saving_ns_, saving);
    if (operation.copy && stays_on_device(profile, profile.copies[*operation.copy])) {
      total.fenced_copies.add(times.waits, times.own_ns);
      if (times.waits == 0 && !profile.copies[*operation.copy].fill)
        total.queued_copies.add(times.count, times.time_ns);
    }
    total.recurs = total.recurs || (times.count > 1 && loop.overlaps(operation.first_ns, operation.last_ns));
    has_gpu_ = has_gpu_ || operation.on_gpu;
  }
}

OperationTotals OperationSums::finish() {
  return {largest_first(rows_, &OperationTotal::time_ns),
          are_all_seen_ && has_gpu_ && has_own_times_ ? std::optional(saving_ns_) : std::nullopt,
          are_all_seen_, has_gpu_};
}

}  // namespace stiva::profiler
