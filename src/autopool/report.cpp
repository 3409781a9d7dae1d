// SPDX-License-Identifier: Apache-2.0
#include "autopool/report.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <sys/resource.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/gpu.hpp"
#include "autopool/hip_functions.hpp"
#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "support/table.hpp"

namespace stiva::autopool {
namespace {

Cache* host_cache() { return Host::instance() != nullptr ? Host::instance()->cache() : nullptr; }

std::string program_name() { return detail::quote(program_invocation_short_name); }

struct Figures {
  Figures() : rows(cuda().figures()) {
    for (CacheFigures& row : hip().figures()) rows.push_back(std::move(row));
    for (const CacheFigures& row : rows) served_on_gpus += row.allocations;
    if (host_cache() != nullptr) rows.push_back(host_cache()->figures());
    std::erase_if(rows, [](const CacheFigures& row) { return row.allocations == 0; });
  }

  bool is_empty() const { return rows.empty() && stream_ordered == 0 && passed_through == 0; }

  std::vector<CacheFigures> rows;
  std::size_t served_on_gpus = 0;
  std::size_t stream_ordered = cuda().stream_ordered() + hip().stream_ordered();
  std::size_t passed_through = cuda().passed_through() + hip().passed_through();
};

void print(const Figures& figures) {
  std::vector<detail::TableRow> table{
      {"Memory", "Allocations", "Hits", "Hit rate", "Most in use", "Most held"}};
  for (const CacheFigures& row : figures.rows)
    table.push_back({row.name, std::to_string(row.allocations), std::to_string(row.hits),
                     std::to_string(100 * row.hits / row.allocations) + '%',
                     detail::format_size(row.most_in_use), detail::format_size(row.most_held)});
  std::string text = "in " + program_name() + ", process " + std::to_string(getpid()) + '\n';
  if (!figures.rows.empty()) text += detail::format_table(table);
  if (figures.stream_ordered > 0)
    text +=
        "  Stream-ordered allocations, from the driver's pools: " + std::to_string(figures.stream_ordered) +
        '\n';
  if (figures.passed_through > 0)
    text += "  Other GPU allocations, left to the driver: " + std::to_string(figures.passed_through) + '\n';
  text.pop_back();
  say(text);
}

/// Why the program's GPU allocations were not cached. Empty if they were, or if it had none.
std::string gpu_obstacle(const Figures& figures) {
  const std::string advice =
      ". A library that is loaded before autopool's, or with RTLD_DEEPBIND, can hide the calls. Start the "
      "program with `stiva autopool`, or load that library without the flag";
  if (has_missed_cuda())
    return "saw no call of CUDA's driver, which " + program_name() + " has started" + advice;
  if (is_loaded(real_hip::library) && !hip().has_been_called())
    return "saw no allocation in HIP's runtime, which " + program_name() + " has loaded" + advice;
  if (is_loaded("libsycl") && !cuda().has_been_called() && !hip().has_been_called())
    return "does not cache the SYCL allocations of " + program_name() + "; stiva::pooled_view does";
  if (figures.passed_through > figures.served_on_gpus)
    return "left " + std::to_string(figures.passed_through) + " of the " +
           std::to_string(figures.passed_through + figures.served_on_gpus) + " GPU allocations of " +
           program_name() +
           " to the driver. It does not cache managed or pitched memory, nor while a graph is captured or in "
           "a context of the program's own";
  return {};
}

/// A script or a launcher leaves the allocating to its children.
bool has_had_children() {
  rusage children{};
  return getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss > 0;
}

/// Tells the program in a job script from the shell, the launcher and the tools around it.
bool is_parallel_program() {
  constexpr std::array libraries{"libkokkos", "libgomp.",  "libomp.", "libiomp5.",
                                 "libmpi.",   "libmpich.", "libsycl"};
  return std::ranges::any_of(libraries, is_loaded);
}

}  // namespace

void report(Origin origin) {
  const Figures figures;
  if (mode().report && !figures.is_empty()) print(figures);

  // A program that is linked for good also runs with --help, and should not complain then.
  const bool expects_work = origin == Origin::Linked
                                ? mode().report
                                : is_parallel_program() || (origin == Origin::Command && !has_had_children());
  if (origin == Origin::Forked || (figures.is_empty() && !expects_work)) return;
  if (const std::string obstacle = gpu_obstacle(figures); !obstacle.empty())
    say(obstacle);
  else if (figures.is_empty() && host_cache() != nullptr)
    say("had nothing to cache in " + program_name() + ": it allocated no GPU memory, and no host block of " +
        detail::format_size(smallest_host_allocation) + " or more with malloc or new");
}

}  // namespace stiva::autopool
