// SPDX-License-Identifier: Apache-2.0
#include <string>

#include <stiva/scratch.hpp>

std::size_t break_a_rule() {
  stiva::ScratchLock scratch;
#if defined(TEMPORARY_LOCK)
  return stiva::ScratchLock().view<double*>("dangling", 10).size();
#elif defined(VALUE_TYPE)
  return scratch.view<std::string*>("strings", 10).size();
#elif defined(EXTENT_COUNT)
  return scratch.view<double**>("matrix", 10).size();
#else
  return scratch.view<double*>("fine", 10).size();
#endif
}
