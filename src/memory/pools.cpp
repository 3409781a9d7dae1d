// SPDX-License-Identifier: Apache-2.0
// stiva::Pool, and the global one.
#include <stiva/detail/support/text.hpp>
#include <stiva/pool.hpp>

#include "memory/report.hpp"
#include "memory/workspace_pools.hpp"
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

std::vector<PeakReport> workspace_reports() {
  std::vector<PeakReport> all;
  for (const auto& workspaces : detail::workspace_pools())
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
  for (const auto& workspaces : detail::workspace_pools()) workspaces->trim();
}

void Pool::trim_stream(const pool::Stream& stream) {
  if (stream.is_capturing()) throw MisuseError("stiva::trim: the stream is capturing a graph");
  detail::require_running();
  impl_->trim(stream.id());
  if (!is_global()) return;
  for (const auto& workspaces : detail::workspace_pools()) workspaces->trim(stream.id());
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

void detail::throw_lock_owns_nothing(std::string_view what) {
  throw MisuseError(
      "stiva: " + quote(what) +
      " was asked of a ScratchLock that is a copy or was moved from, and so owns nothing; pass the "
      "lock by reference");
}

}  // namespace stiva
