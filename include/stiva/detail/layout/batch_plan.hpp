// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/detail/layout/plan.hpp>

namespace stiva::detail {

/// The loads that a thread keeps in flight. A pack is one 16-byte load of adjacent elements.
struct Loads {
  int pack_width;        ///< elements in 16 bytes
  int packs;             ///< how many packs a thread loads at once
  int singles;           ///< how many elements it loads instead, where they are not adjacent
  bool has_second_view;  ///< whether Offsets::y is in use
};

/// Cuts a Plan into items for a GPU. An item is a batch of loads that lie `slot` apart, so a thread works out
/// one address per batch.
struct BatchPlan {
  bool is_packed = false;        ///< the loads are packs, and not single elements
  bool keeps_alignment = false;  ///< every pack is a multiple of 16 bytes from the origin
  std::int64_t y_in_pack = 0;    ///< the step of y from one element of a pack to the next
  Offsets slot;                  ///< from one load of a batch to the next
  Offsets rest_origin;           ///< where `rest` starts
  Plan items;                    ///< locates the first load of each batch
  Plan rest;                     ///< the elements that fill no batch
};

STIVA_API BatchPlan make_batch_plan(const Plan& plan, const Loads& loads);

}  // namespace stiva::detail
