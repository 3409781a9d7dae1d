// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>

#include <stiva/errors.hpp>
#include <stiva/figures.hpp>

namespace stiva::detail {

enum class CopyDirection { ToDevice, ToHost, OnDevice, OnHost };

STIVA_API void count_copies(CopyDirection direction, const CopyCount& count) noexcept;
STIVA_API CopyCounts counted_copies() noexcept;
STIVA_API void forget_copies() noexcept;

}  // namespace stiva::detail
