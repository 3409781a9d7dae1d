// SPDX-License-Identifier: Apache-2.0
#include "autopool/report.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <sys/resource.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/gpu.hpp"
#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "autopool/wrappers.hpp"
#include "support/table.hpp"

namespace stiva::autopool {
namespace {

std::string program_name() { return detail::quote(program_invocation_short_name); }

struct Summary {
  Summary() {
    for (Gpu* gpu : {&cuda(), &hip()})
      for (GpuCache* cache : gpu->caches()) served_on_gpus += add(cache->name(), cache->figures());
    add("Host", host_figures());
  }

  std::size_t add(const std::string& name, const BlockCache::Figures& cache) {
    if (cache.allocations > 0)
      rows.push_back({name, std::to_string(cache.allocations), std::to_string(cache.hits),
                      std::to_string(100 * cache.hits / cache.allocations) + '%',
                      detail::format_size(cache.most_in_use), detail::format_size(cache.most_held)});
    return cache.allocations;
  }

  bool is_empty() const { return rows.empty() && stream_ordered == 0 && passed_through == 0; }

  std::vector<detail::TableRow> rows;
  std::size_t served_on_gpus = 0;
  std::size_t stream_ordered = cuda().stream_ordered() + hip().stream_ordered();
  std::size_t passed_through = cuda().passed_through() + hip().passed_through();
};

void print(const Summary& summary) {
  std::vector<detail::TableRow> table{
      {"Memory", "Allocations", "Hits", "Hit rate", "Most in use", "Most held"}};
  table.insert(table.end(), summary.rows.begin(), summary.rows.end());
  std::string text = "in " + program_name() + ", process " + std::to_string(getpid()) + '\n';
  if (!summary.rows.empty()) text += detail::format_table(table);
  if (summary.stream_ordered > 0)
    text +=
        "  Stream-ordered allocations, from the driver's pools: " + std::to_string(summary.stream_ordered) +
        '\n';
  if (summary.passed_through > 0)
    text += "  Other GPU allocations, left to the driver: " + std::to_string(summary.passed_through) + '\n';
  text.pop_back();
  say(text);
}

/// Why the program's GPU allocations were not cached. Empty if they were, or if it had none.
std::string gpu_obstacle(const Summary& summary) {
  const std::string advice =
      ". A library that is loaded before autopool's, or with RTLD_DEEPBIND, can hide the calls. Start the "
      "program with `stiva autopool`, or load that library without the flag";
  if (has_missed_cuda())
    return "saw no call of CUDA's driver, which " + program_name() + " has started" + advice +
           ". A CUDA runtime before 11.3 hides them too";
  if (is_loaded(hip_library) && !hip().has_been_called())
    return "saw no allocation in HIP's runtime, which " + program_name() + " has loaded" + advice;
  if (is_loaded("libsycl") && !cuda().has_been_called() && !hip().has_been_called())
    return "does not cache the SYCL allocations of " + program_name() + "; stiva::pooled_view does";

  const std::size_t uncached = summary.stream_ordered + summary.passed_through;
  if (uncached <= summary.served_on_gpus) return {};
  const std::string left = "left " + std::to_string(uncached) + " of the " +
                           std::to_string(uncached + summary.served_on_gpus) + " GPU allocations of " +
                           program_name() + " to the driver. ";
  if (summary.passed_through >= summary.stream_ordered)
    return left +
           "It does not cache managed or pitched memory, nor while a graph is captured or in a context of "
           "the program's own";
  return left + "It does not cache stream-ordered memory. If Kokkos asks for that, build Kokkos with " +
         "-DKokkos_ENABLE_IMPL_" + (hip().stream_ordered() > 0 ? "HIP" : "CUDA") + "_MALLOC_ASYNC=OFF";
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
  const Summary summary;
  if (mode().report && !summary.is_empty()) print(summary);

  // A program that links autopool is also run with --help and the like, and should not complain then.
  const bool expects_work = origin == Origin::Linked
                                ? mode().report
                                : is_parallel_program() || (origin == Origin::Command && !has_had_children());
  if (origin == Origin::Forked || (summary.is_empty() && !expects_work)) return;
  if (const std::string obstacle = gpu_obstacle(summary); !obstacle.empty())
    say(obstacle);
  else if (summary.is_empty() && caches_host())
    say("had nothing to cache in " + program_name() + ": it allocated no GPU memory, and no host View of " +
        detail::format_size(smallest_host_allocation) + " or more");
}

}  // namespace stiva::autopool
