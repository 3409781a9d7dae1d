// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/reduce/checks.hpp>

#include "layout/overlap.hpp"

namespace stiva::detail::reduction {

void check_no_overlap(const char* function, const Array* input, const Array& output) {
  if (repeats_elements(output.shape))
    refuse(function,
           "the strides of the output (" + extents_text(output.shape) + ") give one element several indices");
  if (input != nullptr && share_memory(*input, output))
    refuse(function, "the output shares elements with the input (" + extents_text(input->shape) + ")");
}

}  // namespace stiva::detail::reduction
