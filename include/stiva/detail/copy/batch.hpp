// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <memory>

#include <stiva/detail/backend/traits.hpp>
#include <stiva/detail/copy/operand.hpp>

namespace stiva::detail::copying {

/// The compiled part of a CopyBatch.
template <int Index>
class STIVA_API Batch {
 public:
  explicit Batch(const Backend<Index>& exec);
  Batch(Batch&&) noexcept;
  Batch& operator=(Batch&&) noexcept;
  ~Batch();

  /// `views` keeps alive the Views that the operands refer to.
  void add(const Operand& to, const Operand& from, std::shared_ptr<const void> views);
  void run() const;
  std::size_t size() const;
  void clear();

 private:
  struct State;
  State& state() const;

  std::unique_ptr<State> state_;
};

}  // namespace stiva::detail::copying
