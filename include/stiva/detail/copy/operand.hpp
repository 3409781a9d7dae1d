// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include <stiva/detail/layout/shape.hpp>

// The source and destination of a copy are type-erased, so that one compiled engine serves all Views.
namespace stiva::detail::copying {

/// The kind of memory, ordered from the host to the device. A build with no device has Host alone.
enum class Place { Host, Pinned, Shared, Device };

constexpr bool is_device_side(Place place) { return place == Place::Shared || place == Place::Device; }

/// One side of a copy. It refers to its View, whose label is fetched only for a message.
struct Operand : Array {
  Place place;
  const char* space_name;
  const void* view;
  std::string (*label_of)(const void* view);
};

// These throw std::invalid_argument. `caller` starts the message.

/// Narrows both operands, which must have rank 1, to their first `count` elements.
STIVA_API void keep_first(const char* caller, std::int64_t count, Operand& to, Operand& from);
/// Narrows the operand to the element at `index`. `begin` holds the View's lowest indices.
STIVA_API void keep_element(const char* caller, std::span<const std::int64_t> index,
                            std::span<const std::int64_t> begin, Operand& operand);
/// Checks that the elements have memory and, if they are to be written, that no two share an address.
STIVA_API void check_operand(const char* caller, const Operand& operand, bool is_written);

/// For a destructor, which can neither throw the current exception nor lose the data in silence.
[[noreturn]] STIVA_API void abort_on_failed_copy(const Operand& to) noexcept;

}  // namespace stiva::detail::copying
