// SPDX-License-Identifier: Apache-2.0
// The global pool, the user's own pools and the workspaces.
#include <array>

#include <stiva/detail/memory/workspace.hpp>
#include <stiva/detail/support/text.hpp>
#include <stiva/pool.hpp>

#include "memory/report.hpp"
#include "pool/memory_pool.hpp"
#include "support/immortal.hpp"

namespace stiva {
namespace {

pool::PoolOptions own_pool_options() {
  pool::PoolOptions options;
  options.allocator = detail::settings().allocator;
  options.check = detail::settings().check;
  options.trace = detail::settings().trace;
  return options;
}

pool::PoolOptions global_pool_options() {
  pool::PoolOptions options = own_pool_options();
  options.reserve = detail::settings().reserve;
  options.limit = detail::settings().limit;
  return options;
}

/// The pointer owns nothing, so locks copy it without touching a shared counter.
[[gnu::noinline]] std::shared_ptr<pool::MemoryPool> make_global_pool() {
  static const detail::Immortal<std::shared_ptr<pool::MemoryPool>> owner(
      pool::MemoryPool::make(global_pool_options));
  return {std::shared_ptr<void>(), (*owner).get()};
}

std::shared_ptr<pool::MemoryPool> make_workspace_pool(detail::WorkspaceKind kind) {
  return pool::MemoryPool::make([kind] {
    pool::PoolOptions options;
    options.block_label = "stiva::workspace";
    options.smallest_block = std::size_t{64} << 10;
    options.trace = detail::settings().trace;
    options.is_observed = false;
    options.zeroes_blocks = kind == detail::WorkspaceKind::Zeroed;
    options.borrowers_wait = kind == detail::WorkspaceKind::HostVisible;
    return options;
  });
}

using WorkspacePools = std::array<std::shared_ptr<pool::MemoryPool>, 3>;

const WorkspacePools& workspace_pools() {
  static const detail::Immortal<WorkspacePools> pools(
      WorkspacePools{make_workspace_pool(detail::WorkspaceKind::Uninitialised),
                     make_workspace_pool(detail::WorkspaceKind::Zeroed),
                     make_workspace_pool(detail::WorkspaceKind::HostVisible)});
  return *pools;
}

std::vector<PeakReport> workspace_reports() {
  std::vector<PeakReport> all;
  for (const auto& workspaces : workspace_pools())
    for (PeakReport& report : workspaces->reports()) all.push_back(std::move(report));
  return all;
}

void report_at_finalize() {
  Kokkos::fence("stiva::report");  // kernels raise the peaks of team scratch
  global_pool().report_peak_usage();
}

[[maybe_unused]] const bool has_final_report = (detail::set_final_report(report_at_finalize), true);

}  // namespace

Pool& global_pool() {
  static detail::Immortal<Pool> handle{Pool(make_global_pool())};
  return *handle;
}

Pool::Pool() : impl_(pool::MemoryPool::make(own_pool_options)) {}

void Pool::reserve_in(pool::MemoryResource& resource, const pool::Stream& stream, std::size_t bytes) {
  detail::require_running();
  impl_->reserve(resource, stream, bytes);
}

void Pool::set_limit_of(pool::MemoryResource& resource, std::size_t bytes) {
  impl_->set_limit(resource, bytes);
}

void Pool::trim() {
  impl_->trim();
  if (!is_global()) return;
  for (const auto& workspaces : workspace_pools()) workspaces->trim();
}

void Pool::trim_stream(const pool::Stream& stream) {
  if (stream.is_capturing()) throw MisuseError("stiva::trim: the stream is capturing a graph");
  detail::require_running();
  impl_->trim(stream.id());
  if (!is_global()) return;
  for (const auto& workspaces : workspace_pools()) workspaces->trim(stream.id());
}

Usage Pool::usage_of(pool::MemoryResource& resource) const { return impl_->usage(resource); }

void Pool::reset_peak() { impl_->reset_peak(); }

std::vector<PeakReport> Pool::peak_reports() const { return impl_->reports(); }

void Pool::report_peak_usage(std::ostream& out) const {
  const std::vector<PeakReport> reports = peak_reports();
  std::string text = detail::format_peaks(reports);
  if (is_global()) text += detail::format_global_extras(reports, workspace_reports());
  out.write(text.data(), static_cast<std::streamsize>(text.size())).flush();
}

void* detail::take_workspace(pool::Borrower& borrower, WorkspaceKind kind, pool::MemoryResource& resource,
                             std::size_t bytes, const char* label) {
  const bool is_counted = kind == WorkspaceKind::Uninitialised && bytes > largest_uncounted_workspace;
  borrower.set_pool(is_counted ? *impl_of(global_pool())
                               : *workspace_pools()[static_cast<std::size_t>(kind)]);
  return borrower.take_scratch(resource, label, bytes);
}

void detail::throw_lock_owns_nothing(std::string_view what) {
  throw MisuseError(
      "stiva: " + quote(what) +
      " was asked of a ScratchLock that is a copy or was moved from, and so owns nothing; pass the "
      "lock by reference");
}

}  // namespace stiva
