// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <string_view>

#include <stiva/errors.hpp>

namespace stiva::pool {

/// A device's memory checker, which must learn of blocks and of the loans in them.
class STIVA_API Sanitizer {
 public:
  virtual ~Sanitizer() = default;
  virtual void describe_block(void* block, std::size_t bytes) = 0;
  virtual void forget_block(void* block) = 0;
  virtual void describe_loan(void* block, void* data, std::size_t bytes, std::string_view label) = 0;
  virtual void forget_loan(void* data) = 0;
};

}  // namespace stiva::pool
