// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail {

/// The loads that a thread keeps in flight.
struct Loads {
  int pack_width;  ///< elements in 16 bytes
  int packs;
  int singles;  ///< in place of the packs, where elements are not adjacent
  bool has_second_view;
};

/// Cuts a Plan into items for a GPU. An item is a batch of loads that lie `slot` apart, so a thread works out
/// one address per batch.
struct BatchPlan {
  bool is_packed = false;
  bool keeps_alignment = false;  ///< every pack is a multiple of 16 bytes from the origin
  std::int64_t y_in_pack = 0;
  Offsets slot;
  Offsets rest_origin;
  Plan items;
  Plan rest;  ///< the elements that fill no batch
};

STIVA_API BatchPlan make_batch_plan(const Plan& plan, const Loads& loads);

}  // namespace stiva::detail
