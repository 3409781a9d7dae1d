// SPDX-License-Identifier: Apache-2.0
// The global pool, the user's own pools and the workspaces, as lenders.
#include <array>

#include <stiva/detail/runtime/copy_ledger.hpp>
#include <stiva/detail/runtime/workspace.hpp>
#include <stiva/pool.hpp>

#include "pool/lender.hpp"
#include "pool/report.hpp"
#include "support/immortal.hpp"

namespace stiva {
namespace {

pool::LenderOptions own_pool_options() {
  pool::LenderOptions options;
  options.allocator = detail::settings().allocator;
  options.check = detail::settings().check;
  options.trace = detail::settings().trace;
  return options;
}

pool::LenderOptions global_pool_options() {
  pool::LenderOptions options = own_pool_options();
  options.reserve = detail::settings().reserve;
  options.limit = detail::settings().limit;
  return options;
}

std::shared_ptr<pool::Lender> make_workspace_lender(detail::WorkspaceKind kind) {
  return pool::Lender::make([kind] {
    pool::LenderOptions options;
    options.block_label = "stiva::workspace";
    options.smallest_block = std::size_t{64} << 10;
    options.trace = detail::settings().trace;
    options.is_observed = false;
    options.zeroes_blocks = kind == detail::WorkspaceKind::Zeroed;
    options.borrowers_wait = kind == detail::WorkspaceKind::HostVisible;
    return options;
  });
}

using WorkspaceLenders = std::array<std::shared_ptr<pool::Lender>, 3>;

const WorkspaceLenders& workspace_lenders() {
  static const detail::Immortal<WorkspaceLenders> lenders(
      WorkspaceLenders{make_workspace_lender(detail::WorkspaceKind::Uninitialised),
                       make_workspace_lender(detail::WorkspaceKind::Zeroed),
                       make_workspace_lender(detail::WorkspaceKind::HostVisible)});
  return *lenders;
}

}  // namespace

Pool& global_pool() {
  static const detail::Immortal<std::shared_ptr<pool::Lender>> owner(pool::Lender::make(global_pool_options));
  // This pointer owns nothing, so locks copy it without touching a shared counter.
  static detail::Immortal<Pool> handle(Pool({std::shared_ptr<void>(), (*owner).get()}));
  return *handle;
}

Pool::Pool() : lender_(pool::Lender::make(own_pool_options)) {}

void Pool::reserve_in(pool::MemoryResource& resource, const pool::Stream& stream, std::size_t bytes) {
  detail::require_running();
  lender_->reserve(resource, stream, bytes);
}

void Pool::set_limit_of(pool::MemoryResource& resource, std::size_t bytes) {
  lender_->set_limit(resource, bytes);
}

void Pool::trim() {
  lender_->trim();
  if (!is_global()) return;
  for (const auto& lender : workspace_lenders()) lender->trim();
}

void Pool::trim_stream(const pool::Stream& stream) {
  if (stream.is_capturing()) throw MisuseError("stiva::trim: the stream is capturing a graph");
  detail::require_running();
  lender_->trim(stream.id());
  if (!is_global()) return;
  for (const auto& lender : workspace_lenders()) lender->trim(stream.id());
}

Usage Pool::usage_of(pool::MemoryResource& resource) const { return lender_->usage(resource); }

void Pool::reset_peak() { lender_->reset_peak(); }

std::vector<PeakReport> Pool::peak_reports() const { return lender_->reports(); }

void Pool::report_peak_usage(std::ostream& out) const {
  const std::vector<PeakReport> reports = peak_reports();
  std::string text = pool::format_peaks(reports);
  if (is_global())
    text += pool::format_copies(detail::counted_copies()) + pool::format_reserve_advice(reports);
  out.write(text.data(), static_cast<std::streamsize>(text.size())).flush();
}

void* detail::take_workspace(pool::Borrower& borrower, WorkspaceKind kind, pool::MemoryResource& resource,
                             std::size_t bytes, const char* label) {
  const bool is_counted = kind == WorkspaceKind::Uninitialised && bytes > largest_uncounted_workspace;
  return borrower.take(
      is_counted ? *lender_of(global_pool()) : *workspace_lenders()[static_cast<std::size_t>(kind)], resource,
      {label, bytes});
}

}  // namespace stiva
