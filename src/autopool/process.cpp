// SPDX-License-Identifier: Apache-2.0
// The start and the end of a process. Nothing is freed or destroyed at the end, so it may end in any order.
#include <cerrno>
#include <cstdlib>

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "autopool/cuda_functions.hpp"
#include "autopool/gpu.hpp"
#include "autopool/hip_functions.hpp"
#include "autopool/host.hpp"
#include "autopool/mode.hpp"
#include "support/autopool_variables.hpp"
#include "support/table.hpp"

namespace stiva::autopool {
namespace {

/// The process that the user asked to pool, if this is it, and not one that it started.
constinit pid_t requested_process = 0;
constinit pid_t loading_process = 0;

/// A script or a launcher leaves the allocating to its children.
bool has_had_children() {
  rusage children{};
  return getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss > 0;
}

std::vector<CacheFigures> all_figures() {
  std::vector<CacheFigures> rows = cuda().figures();
  for (CacheFigures& row : hip().figures()) rows.push_back(std::move(row));
  if (Host::instance() != nullptr && Host::instance()->cache() != nullptr)
    rows.push_back(Host::instance()->cache()->figures());
  std::erase_if(rows, [](const CacheFigures& row) { return row.allocations == 0; });
  return rows;
}

void print_report(const std::vector<CacheFigures>& rows, std::size_t passed_through) {
  std::vector<detail::TableRow> table{
      {"Memory", "Allocations", "Hits", "Hit rate", "Most in use", "Most held"}};
  for (const CacheFigures& row : rows)
    table.push_back({row.name, std::to_string(row.allocations), std::to_string(row.hits),
                     std::to_string(100 * row.hits / row.allocations) + '%',
                     detail::format_size(row.most_in_use), detail::format_size(row.most_held)});
  std::string text = "in " + detail::quote(program_invocation_short_name) + ", process " +
                     std::to_string(getpid()) + '\n' + (rows.empty() ? "" : detail::format_table(table));
  if (passed_through > 0)
    text += "  GPU allocations left to the driver, such as managed and stream-ordered ones: " +
            std::to_string(passed_through) + '\n';
  text.pop_back();
  say(text);
}

/// True if it had anything to say.
bool explain_unseen_gpus() {
  const std::string program = detail::quote(program_invocation_short_name);
  bool has_said = false;
  const auto explain = [&](bool applies, const std::string& text) {
    if (applies) say(text);
    has_said |= applies;
  };
  const std::string advice =
      ". If it used the GPU, a library that is loaded before autopool's, or with RTLD_DEEPBIND, hid the "
      "calls";
  explain(is_loaded(real_cuda::library) && !is_beneath_cuda() && !cuda().has_been_called(),
          "saw no call of CUDA's driver, which " + program + " has loaded" + advice);
  explain(is_loaded(real_hip::library) && !hip().has_been_called(),
          "saw no allocation in HIP's runtime, which " + program + " has loaded" + advice);
  explain(is_loaded("libsycl") && !cuda().has_been_called() && !hip().has_been_called(),
          "does not cache the SYCL allocations of " + program + "; stiva::pooled_view does");
  return has_said;
}

[[gnu::constructor]] void start_process() {
  const int error = errno;
  const Call call("");
  const char* const requested = std::getenv(process_variable);
  loading_process = getpid();
  if (requested == nullptr || requested == std::to_string(loading_process))
    requested_process = loading_process;
  // Made now, because a fork could interrupt the thread that made them later.
  mode();
  cuda();
  hip();
  Host::start();
  pthread_atfork(nullptr, nullptr, [] {
    cuda().after_fork_in_child();
    hip().after_fork_in_child();
  });
  errno = error;
}

[[gnu::destructor]] void end_process() {
  // A signal handler may call exit() in the middle of an allocation.
  if (!mode().caches || thread_state.depth > 0) return;
  const Call call("");
  const std::vector<CacheFigures> rows = all_figures();
  const std::size_t passed_through = cuda().passed_through() + hip().passed_through();
  if (mode().report && (!rows.empty() || passed_through > 0)) print_report(rows, passed_through);

  if (getpid() != loading_process) return;
  const bool is_the_program = getpid() == requested_process && !has_had_children();
  if ((is_the_program || !rows.empty()) && explain_unseen_gpus()) return;
  if (!is_the_program || !rows.empty()) return;
  const std::string start = "had nothing to cache in " + detail::quote(program_invocation_short_name);
  if (passed_through > 0)
    say(start +
        ": its GPU memory is of kinds that are left to the driver, such as managed and stream-ordered");
  else if (Host::instance() != nullptr && Host::instance()->cache() != nullptr)
    say(start + ": it allocated no GPU memory, and no host block of " +
        detail::format_size(smallest_host_allocation) + " or more with malloc or new");
}

}  // namespace

STIVA_AUTOPOOL_EXPORT std::uint32_t stiva_autopool_set_call_hook_v1(CallHook hook) {
  call_hook.store(hook, std::memory_order_release);
  return (mode().caches ? is_caching : 0) | (Host::instance() != nullptr ? sees_host : 0);
}

}  // namespace stiva::autopool
