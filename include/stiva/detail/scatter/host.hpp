// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include <stiva/detail/launch/range.hpp>
#include <stiva/detail/scatter/job.hpp>

// A scatter on a CPU. Each task has neighbouring indices, and a private copy of the output or an Outbox.

namespace stiva::detail::scattering {

/// The most workspace that a call takes, however many threads there are.
inline constexpr std::size_t max_host_workspace = std::size_t{64} << 20;

struct HostScatter {
  std::int64_t tasks;
  bool has_copies;  ///< for all tasks but the last, which adds to the output itself
  std::int64_t copy_length;
};

STIVA_API HostScatter host_scatter(int threads, std::int64_t indices, std::int64_t span,
                                   std::size_t element_bytes, std::size_t outbox_bytes);

/// The job is a copy, which the compiler knows that no store changes. With the functor inlined, it also knows
/// the route.
template <bool IsPrivate, class Job, class T, class Combine>
[[gnu::flatten]] void scatter_task(const Job job, std::int64_t task, std::int64_t tasks, T* cells,
                                   Outbox<T, Combine>* outbox) {
  const Route<T, Combine> route{job.output, job.rank(), cells, 1, IsPrivate, outbox};
  Held<T> held;
  const std::int64_t share = divide_up(job.box.size(), tasks);
  const std::int64_t end = std::min((task + 1) * share, job.box.size());
  for (std::int64_t index = task * share; index < end; ++index) job.visit(index, route, held);
  route.send(held);
}

template <class Exec, class Job>
void scatter_with_copies(const std::string& label, Launcher<Exec>& launcher, const Job& job,
                         const HostScatter& plan) {
  using T = typename Job::Element;
  using Combine = typename Job::Combiner;
  const std::int64_t span = job.span(), copy_count = plan.tasks - 1;
  T* const copies = copy_count == 0 ? nullptr
                                    : static_cast<T*>(launcher.workspace.device(
                                          copy_count * plan.copy_length * sizeof(T), "stiva::scatter"));
  const auto scatter = [&](std::int64_t task) {
    T* const cells = task == copy_count ? job.output.data : copies + task * plan.copy_length;
    if (task < copy_count) std::fill_n(cells, span, T());
    scatter_task<true, Job, T, Combine>(job, task, plan.tasks, cells, nullptr);
  };
  run_tasks(label.c_str(), launcher.exec, plan.tasks, TaskRef::to(scatter));
  if (copy_count == 0 || span == 0) return;

  constexpr std::int64_t block = 1024;
  const auto add_copies = [&](std::int64_t task) {
    const std::int64_t first = task * block, end = std::min(first + block, span);
    for (std::int64_t copy = 1; copy < copy_count; ++copy) {
      for (std::int64_t i = first; i < end; ++i)
        Combine::plainly(copies[i], copies[copy * plan.copy_length + i]);
    }
    for (std::int64_t i = first; i < end; ++i) {
      if (copies[i] != T()) Combine::plainly(job.output.data[i], copies[i]);
    }
  };
  run_tasks("stiva::scatter", launcher.exec, divide_up(span, block), TaskRef::to(add_copies));
}

template <class Exec, class Job>
void scatter_with_outboxes(const std::string& label, Launcher<Exec>& launcher, const Job& job,
                           std::int64_t tasks) {
  using T = typename Job::Element;
  using Mine = Outbox<T, typename Job::Combiner>;
  auto* const deposits = static_cast<Deposit<T>*>(
      launcher.workspace.device(tasks * Mine::deposit_count * sizeof(Deposit<T>), "stiva::scatter"));
  Stripes stripes(job.span());
  const auto scatter = [&](std::int64_t task) {
    Mine outbox(job.output.data, stripes, deposits + task * Mine::deposit_count);
    scatter_task<false>(job, task, tasks, job.output.data, &outbox);
    outbox.deliver_all();
  };
  run_tasks(label.c_str(), launcher.exec, tasks, TaskRef::to(scatter));
}

template <class Exec, class Job>
void scatter_on_host(const std::string& label, Launcher<Exec>& launcher, const Job& job) {
  using T = typename Job::Element;
  const HostScatter plan =
      host_scatter(launcher.machine.multiprocessors, job.box.size(), job.span(), sizeof(T),
                   Outbox<T, typename Job::Combiner>::deposit_count * sizeof(Deposit<T>));
  if (plan.has_copies)
    scatter_with_copies(label, launcher, job, plan);
  else
    scatter_with_outboxes(label, launcher, job, plan.tasks);
}

}  // namespace stiva::detail::scattering
