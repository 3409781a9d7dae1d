// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>

#include <stiva/detail/launch/launcher.hpp>
#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/scatter/job.hpp>

// A scatter on a CPU. Each task has neighbouring indices, and a private copy of each output or an Outbox.

namespace stiva::detail::scattering {

/// The most workspace that a call takes, however many threads there are.
inline constexpr std::size_t max_host_workspace = std::size_t{64} << 20;

struct HostScatter {
  std::int64_t tasks;
  bool has_outboxes;
  std::int64_t copies;  ///< with outboxes, none or one for all; otherwise the tasks' own
};

/// Copies are two cache lines apart, as some processors fetch lines in pairs.
template <class Cell>
constexpr std::int64_t copy_length(std::int64_t span) {
  constexpr std::int64_t per_line = divide_up(128, sizeof(Cell));
  return (divide_up(span, per_line) + 1) * per_line;
}

/// The sizes are of all outputs together. Where values are `widened`, they go to copies rather than to the
/// output wherever that pays.
STIVA_API HostScatter host_scatter(int threads, std::int64_t indices, std::int64_t span, bool widened,
                                   std::size_t copy_bytes, std::size_t outbox_bytes);

/// One output, with its copies and its tasks' batches.
template <class T, class Combine>
class HostOutput {
 public:
  using Cell = Wide<T>;
  using OwnOutbox = Outbox<T, Combine>;
  static constexpr std::size_t outbox_bytes = OwnOutbox::deposit_count * sizeof(Deposit<T>);

  template <int Rank, class Exec>
  HostOutput(const Destination<T, Combine, Rank>& output, const HostScatter& plan, Workspace<Exec>& workspace)
      : data_(output.data),
        span_(output.span()),
        count_(plan.has_outboxes && !is_widened<T> ? 0 : plan.copies) {
    const auto take = [&](std::size_t bytes) {
      return bytes == 0 ? nullptr : workspace.device(bytes, "stiva::scatter");
    };
    copies_ = static_cast<Cell*>(take(count_ * copy_length<Cell>(span_) * sizeof(Cell)));
    if (plan.has_outboxes) deposits_ = static_cast<Deposit<T>*>(take(plan.tasks * outbox_bytes));
  }

  /// The task's private copy, cleared. The last task may get the output itself.
  Cell* cells_of(std::int64_t task) const {
    if constexpr (!is_widened<T>) {
      if (task >= count_) return data_;
    }
    Cell* const cells = copies_ + task * copy_length<Cell>(span_);
    std::fill_n(cells, span_, Cell());
    return cells;
  }

  OwnOutbox outbox_of(std::int64_t task) const {
    return {data_, copies_, span_, deposits_ + task * OwnOutbox::deposit_count};
  }

  template <class Exec>
  void clear_shared_copy(const Exec& exec) const {
    for_each_block(exec, [&](std::int64_t first, std::int64_t end) {
      std::fill(copies_ + first, copies_ + end, Cell());
    });
  }

  template <class Exec>
  void add_copies(const Exec& exec) const {
    for_each_block(exec, [&, length = copy_length<Cell>(span_)](std::int64_t first, std::int64_t end) {
      for (std::int64_t copy = 1; copy < count_; ++copy) {
        for (std::int64_t i = first; i < end; ++i) Combine::apply(copies_[i], copies_[copy * length + i]);
      }
      for (std::int64_t i = first; i < end; ++i) {
        if (copies_[i] != Cell()) Combine::apply(data_[i], static_cast<T>(copies_[i]));
      }
    });
  }

 private:
  template <class Exec, class Work>
  void for_each_block(const Exec& exec, const Work& work) const {
    constexpr std::int64_t block = 1024;
    const auto task = [&](std::int64_t index) { work(index * block, std::min((index + 1) * block, span_)); };
    if (count_ > 0 && span_ > 0)
      run_tasks("stiva::scatter", exec, divide_up(span_, block), TaskRef::to(task));
  }

  T* data_;
  std::int64_t span_, count_;
  Cell* copies_ = nullptr;
  Deposit<T>* deposits_ = nullptr;
};

template <class T, class Combine, int Rank>
Route<T, Combine> route_to(const Destination<T, Combine, Rank>& output, Wide<T>* cells) {
  return {output, output.rank(), nullptr, 1, true, nullptr, cells};
}
template <class T, class Combine, int Rank>
Route<T, Combine> route_to(const Destination<T, Combine, Rank>& output, Outbox<T, Combine>* outbox) {
  return {output, output.rank(), nullptr, 1, false, outbox};
}

/// Takes the job by value, so that the compiler need not reload its members after each store. Flattened, so
/// that it also knows which way each Route sends a value.
template <class Job, int... I, class... To>
[[gnu::flatten]] void scatter_task(const Job job, std::integer_sequence<int, I...> /*outputs*/,
                                   std::int64_t task, std::int64_t tasks, To*... to) {
  typename Job::Routes routes{{route_to(pick<I>(job.outputs), to)}...};
  const std::int64_t share = divide_up(job.box.size(), tasks);
  const std::int64_t end = std::min((task + 1) * share, job.box.size());
  // A value that is held back is still a float, so send it on before it has absorbed too many others.
  const std::int64_t run =
      ((is_widened<typename Job::template Element<I>> && !pick<I>(routes).is_private) || ...) ? 256 : share;
  for (std::int64_t index = task * share; index < end;) {
    typename Job::AllHeld held;
    for (const std::int64_t stop = std::min(index + run, end); index < stop; ++index)
      job.visit(index, routes, held);
    (pick<I>(routes).send(pick<I>(held)), ...);
  }
  (pick<I>(routes).report_bad_index(job.faults), ...);
}

template <class Exec, class Job, int... I>
void scatter_on_host(const std::string& label, Launcher<Exec>& launcher, const Job& job,
                     std::integer_sequence<int, I...> indices) {
  using Outputs =
      std::tuple<HostOutput<typename Job::template Element<I>, typename Job::template Combiner<I>>...>;
  const HostScatter plan =
      host_scatter(launcher.machine.multiprocessors, job.box.size(), (pick<I>(job.outputs).span() + ...),
                   (is_widened<typename Job::template Element<I>> || ...),
                   ((copy_length<Wide<typename Job::template Element<I>>>(pick<I>(job.outputs).span()) *
                     sizeof(Wide<typename Job::template Element<I>>)) +
                    ...),
                   (std::tuple_element_t<I, Outputs>::outbox_bytes + ...));
  const Outputs outputs{std::tuple_element_t<I, Outputs>(pick<I>(job.outputs), plan, launcher.workspace)...};

  const auto scatter = [&](std::int64_t task) {
    if (!plan.has_outboxes)
      return scatter_task(job, indices, task, plan.tasks, std::get<I>(outputs).cells_of(task)...);
    auto outboxes = std::make_tuple(std::get<I>(outputs).outbox_of(task)...);
    scatter_task(job, indices, task, plan.tasks, &std::get<I>(outboxes)...);
    (std::get<I>(outboxes).deliver_all(), ...);
  };
  if (plan.has_outboxes) (std::get<I>(outputs).clear_shared_copy(launcher.exec), ...);
  run_tasks(label.c_str(), launcher.exec, plan.tasks, TaskRef::to(scatter));
  (std::get<I>(outputs).add_copies(launcher.exec), ...);
}

}  // namespace stiva::detail::scattering
