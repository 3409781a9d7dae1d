// SPDX-License-Identifier: Apache-2.0
#include "pool/observers.hpp"

#include <dlfcn.h>

namespace stiva::pool {
namespace {

template <class Function>
Function find_in_program(const char* name) {
  return reinterpret_cast<Function>(dlsym(RTLD_DEFAULT, name));
}

/// Looked up at run time, so that a sanitized program needs no sanitized build of Stiva.
struct Asan {
  using Call = void (*)(const volatile void*, std::size_t);
  Call poison = find_in_program<Call>("__asan_poison_memory_region");
  Call unpoison = find_in_program<Call>("__asan_unpoison_memory_region");
};

const Asan& asan() {
  static const Asan found;
  return found;
}

}  // namespace

Observers::Observers(MemoryResource& resource, const PoolOptions& options) : resource_(resource) {
  if (!options.is_observed) return;
  if (options.check) checker_.emplace(resource);
  profiler_ = find_in_program<LoanHook>(loan_hook_name);
  has_asan_ = !resource.is_stream_ordered() && asan().poison != nullptr;
  // The checker's own kernels write outside the loans.
  if (!options.check) sanitizer_ = resource.sanitizer();
  if (checker_ || has_asan_ || sanitizer_ != nullptr) guard_ = resource.alignment();
  any_ = guard_ > 0 || profiler_ != nullptr;
}

void Observers::block_added(const Block& block) {
  if (has_asan_) asan().poison(block.allocation, block.size);
  if (sanitizer_ != nullptr) sanitizer_->describe_block(block.allocation, block.size);
}

void Observers::block_removed(const Block& block) {
  if (has_asan_) asan().unpoison(block.allocation, block.size);
  if (sanitizer_ != nullptr) sanitizer_->forget_block(block.allocation);
  if (checker_) checker_->block_removed(block);
}

[[gnu::noinline]] void Observers::lent(const Chunk& loan, const Stream& stream) {
  const bool is_pooled = loan.block != nullptr;
  if (has_asan_ && is_pooled) asan().unpoison(loan.begin, loan.span());
  if (checker_) checker_->lent(loan, stream);
  if (has_asan_ && is_pooled) {
    asan().poison(loan.begin, loan.span());
    asan().unpoison(loan.data - loan.header_bytes, loan.header_bytes + loan.bytes);
  }
  if (loan.bytes == 0) return;
  if (sanitizer_ != nullptr && is_pooled)
    sanitizer_->describe_loan(loan.block->allocation, loan.data - loan.header_bytes,
                              loan.header_bytes + loan.bytes, loan.label.text());
  tell_profiler(loan, true);
}

void Observers::released(const Chunk& loan) {
  if (loan.bytes == 0) return;
  if (sanitizer_ != nullptr && loan.block != nullptr) sanitizer_->forget_loan(loan.data - loan.header_bytes);
  tell_profiler(loan, false);
}

void Observers::finished(const Chunk& loan, const Stream* stream) {
  const bool is_asan_told = has_asan_ && loan.block != nullptr;
  if (checker_) {
    if (is_asan_told) asan().unpoison(loan.begin, loan.span());
    checker_->released(loan, stream);
  }
  if (is_asan_told) asan().poison(loan.begin, loan.span());
}

void Observers::tell_profiler(const Chunk& loan, bool is_taken) const {
  if (profiler_ == nullptr) return;
  const std::string_view label = loan.label.text();
  const LoanEvent event{
      resource_.name().c_str(), label.data(), label.size(), loan.data, loan.bytes, is_taken ? 1U : 0U,
      loan.is_buffer ? 1U : 0U};
  profiler_(&event);
}

}  // namespace stiva::pool
