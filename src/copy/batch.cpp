// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/copy/batch.hpp>

#include <algorithm>
#include <bit>
#include <deque>
#include <map>
#include <vector>

#include <stiva/buffer.hpp>
#include <stiva/detail/arguments/view_checks.hpp>

#include "copy/accounting.hpp"
#include "copy/batch_kernel.hpp"
#include "copy/route.hpp"
#include "layout/overlap.hpp"

namespace stiva::detail::copying {

/// Finds one of many operands that shares memory with an array, without a test of each.
class OperandIndex {
 public:
  void insert(const Operand& operand) {
    by_width_[std::bit_width(bytes_spanned(operand))].emplace(start_of(operand), &operand);
  }

  const Operand* sharing_with(const Array& array) const {
    const std::uintptr_t start = start_of(array), end = start + bytes_spanned(array);
    for (const auto& [width, operands] : by_width_) {
      const std::uintptr_t earliest = start - std::min(start, std::uintptr_t{1} << width);
      for (auto other = operands.lower_bound(earliest); other != operands.end() && other->first < end;
           ++other)
        if (share_memory(array, *other->second)) return other->second;
    }
    return nullptr;
  }

 private:
  static std::uintptr_t start_of(const Array& array) { return reinterpret_cast<std::uintptr_t>(array.data); }

  /// By the bit width of their spans, which bounds how far before an array one can start and still reach it.
  std::map<int, std::multimap<std::uintptr_t, const Operand*>> by_width_;
};

namespace {

constexpr const char* batch_name = "stiva::CopyBatch";

/// Every thread takes an even share of each large copy. Small copies go to the threads in rotation.
template <class Exec>
void run_jobs_on_host(const Exec& exec, const std::vector<Job>& jobs, std::int64_t bytes) {
  const int threads = host_task_length(bytes, 1, exec.concurrency()) < bytes ? exec.concurrency() : 1;
  const auto share = [&](std::int64_t thread) {
    std::int64_t turn = thread;
    for (const Job& job : jobs) {
      const std::int64_t length = host_task_length(job.words.size, job.word_size, threads);
      const std::int64_t count = host_task_count(job, length);
      const std::int64_t part = count >= threads ? thread : turn;
      for (std::int64_t task = count * part / threads; task < count * (part + 1) / threads; ++task)
        run_host_task(job, length, task);
      turn = turn + 1 < threads ? turn + 1 : 0;
    }
  };
  run_tasks(batch_name, exec, threads, TaskRef::to(share));
}

template <class T, class Exec>
auto uploaded(const Exec& exec, const std::vector<T>& values) {
  auto buffer = make_buffer<T*>(exec, batch_name, values.size());
  const auto count = static_cast<std::int64_t>(values.size());
  copy_run<typename Exec::memory_space, Kokkos::HostSpace>(exec, run_of(buffer.data(), sizeof(T), count),
                                                           run_of(values.data(), sizeof(T), count));
  fence(exec);
  return buffer;
}

}  // namespace

template <int Index>
struct Batch<Index>::State {
  using Exec = Backend<Index>;
  struct Copy {
    Operand to, from;
    CopyKind kind;
    std::shared_ptr<const void> views;
  };

  explicit State(const Exec& exec) : instance(exec) {}

  KeptInstance<Exec> instance;
  std::deque<Copy> copies;  ///< a deque, because the indexes point into it
  OperandIndex sources, destinations;
  std::vector<Job> jobs;
  std::int64_t bytes = 0;
  std::map<CopyDirection, CopyCount> counts;
  Buffer<BatchKernel::Copy*, typename Exec::memory_space> table;  ///< of a device; empty after an add
  Buffer<BatchKernel::Tile*, typename Exec::memory_space> tiles;
};

template <int Index>
Batch<Index>::Batch(const Backend<Index>& exec) : state_(std::make_unique<State>(exec)) {}
template <int Index>
Batch<Index>::Batch(Batch&&) noexcept = default;
template <int Index>
Batch<Index>& Batch<Index>::operator=(Batch&&) noexcept = default;
template <int Index>
Batch<Index>::~Batch() = default;

template <int Index>
typename Batch<Index>::State& Batch<Index>::state() const {
  if (state_ == nullptr) throw MisuseError("stiva: a CopyBatch was used after it was moved from");
  return *state_;
}

template <int Index>
void Batch<Index>::add(const Operand& to, const Operand& from, std::shared_ptr<const void> views) {
  constexpr const char* caller = "stiva::CopyBatch::add";
  State& batch = state();
  const CopyKind kind = check_copy(caller, to, from);
  const auto refuse_sharing = [&](const char* side, const Operand* other, const char* others_side) {
    if (other != nullptr)
      refuse_copy(caller, to, from,
                  std::string("the ") + side + " shares elements with " + describe(*other) + ", the " +
                      others_side + " of another copy in the batch");
  };
  if (kind != CopyKind::Nothing) {
    refuse_sharing("destination", batch.destinations.sharing_with(to), "destination");
    refuse_sharing("destination", batch.sources.sharing_with(to), "source");
    refuse_sharing("source", batch.destinations.sharing_with(from), "destination");
  }
  batch.copies.push_back({to, from, kind, std::move(views)});
  if (kind == CopyKind::Nothing) return;
  batch.destinations.insert(batch.copies.back().to);
  batch.sources.insert(batch.copies.back().from);
  for_each_job(to, from, [&](const Job& job) { batch.jobs.push_back(job); });
  batch.bytes += bytes_in(to);
  CopyCount& count = batch.counts[direction_of(to, from)];
  ++count.calls;
  count.bytes += bytes_in(to);
  batch.table = {};
}

template <int Index>
void Batch<Index>::run() const {
  using Exec = Backend<Index>;
  State& batch = state();
  const Exec& exec = batch.instance.exec();
  if (batch.jobs.empty()) return;
  if constexpr (is_device<Exec>) {
    if (!batch.table) {
      if (is_capturing(exec))
        throw MisuseError("stiva::CopyBatch::run: run a new or changed batch once before it is captured");
      BatchTable table;
      for (const Job& job : batch.jobs) table.add(job);
      batch.tiles = uploaded(exec, table.tiles);
      batch.table = uploaded(exec, table.copies);
    }
    Kokkos::parallel_for(batch_name, Range<Exec>(exec, 0, batch.tiles.size() * BatchKernel::group),
                         BatchKernel{batch.table.data(), batch.tiles.data()});
  } else {
    run_jobs_on_host(exec, batch.jobs, batch.bytes);
  }
  for (const auto& [direction, count] : batch.counts) count_copies(direction, count);
  if (!settings().trace) return;
  for (const auto& copy : batch.copies)
    if (copy.kind != CopyKind::Nothing) trace_copy(copy.to, copy.from, copy.kind);
}

template <int Index>
std::size_t Batch<Index>::size() const {
  return state().copies.size();
}

template <int Index>
void Batch<Index>::clear() {
  state_ = std::make_unique<State>(state().instance.exec());
}

template class Batch<0>;
template class Batch<1>;
template class Batch<2>;

}  // namespace stiva::detail::copying
