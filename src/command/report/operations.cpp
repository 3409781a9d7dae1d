// SPDX-License-Identifier: Apache-2.0
#include "command/report/operations.hpp"

#include <algorithm>

#include "command/report/words.hpp"
#include "profiler/format/fence_names.hpp"
#include "profiler/format/sort.hpp"

namespace stiva::profiler {
namespace {

// The parts of a call's own time that Stiva saves, from the ratios in docs/performance.md.
constexpr double of_round_trip = 0.35;  // the launch, and the delivery of a result
constexpr double of_reduction = 0.15;   // the rest
constexpr double of_scan = 0.6;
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

/// The quickest reduction or scan that waited, which is taken to have done no work. 0 if there is none.
double round_trip_ns(const std::vector<Operation>& operations) {
  std::optional<Nanoseconds> shortest;
  for (const Operation& operation : operations)
    if (operation.call != Call::Copy && operation.times.waits == operation.times.count)
      shortest = std::min(shortest.value_or(operation.times.shortest_ns), operation.times.shortest_ns);
  return static_cast<double>(shortest.value_or(0));
}

/// Of one call, on average.
double own_ns(const CallTimes& times) { return share_of(times.own_ns, times.own_count); }

double saving_on_copy(const Profile& profile, const Operation& operation) {
  if (!operation.copy || profile.copies[*operation.copy].fill) return 0;
  const Copy& copy = profile.copies[*operation.copy];
  const bool is_download = profile.spaces[copy.to_space].name == "Host";
  if (!is_download && profile.spaces[copy.from_space].name != "Host") return 0;
  const Bytes size = operation.bytes / std::max<Count>(operation.times.count, 1);
  const double part = size >= large_copy                  ? of_large_copy
                      : is_download && size <= small_copy ? of_round_trip
                                                          : 0;
  return part * own_ns(operation.times) * static_cast<double>(operation.times.waits);
}

double saving_on(const Profile& profile, const Operation& operation, double round_trip) {
  if (!operation.on_gpu) return 0;
  if (operation.call == Call::Copy) return saving_on_copy(profile, operation);
  const CallTimes& times = operation.times;
  const double work = std::max(own_ns(times) - round_trip, 0.0);
  const double each =
      of_round_trip * round_trip + (operation.call == Call::Scan ? of_scan : of_reduction) * work;
  return each * static_cast<double>(times.waits - std::min(times.waits, times.polls));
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

  const double round_trip = round_trip_ns(*profile.operations);
  for (const Operation& operation : *profile.operations) {
    const Origin& origin = origins[operation.stack];
    const CallTimes& times = operation.times;
    OperationTotal& total = rows_[{operation.call, operation.label, origin.where()}];
    if (total.count == 0) total = {operation.call, operation.label, origin};
    const Nanoseconds saving =
        profile.drop_in ? 0 : at_most(saving_on(profile, operation, round_trip), times.time_ns);
    add_to(total.count, times.count);
    add_to(total.time_ns, times.time_ns);
    add_to(total.waits, times.waits);
    add_to(total.saving_ns, saving);
    add_to(saving_ns_, saving);
    total.recurs = total.recurs || (times.count > 1 && loop.overlaps(operation.first_ns, operation.last_ns));
    has_gpu_ = has_gpu_ || operation.on_gpu;
  }
}

OperationTotals OperationSums::finish() {
  return {largest_first(rows_, &OperationTotal::time_ns),
          are_all_seen_ && has_gpu_ ? std::optional(saving_ns_) : std::nullopt, are_all_seen_};
}

}  // namespace stiva::profiler
