// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

// Needs the target Stiva::kokkos_kernels.

#include <concepts>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <KokkosSparse_CrsMatrix.hpp>

#include <stiva/detail/support/text.hpp>
#include <stiva/label.hpp>
#include <stiva/scratch.hpp>

namespace stiva {

namespace detail {

template <class Matrix>
constexpr void require_crs_matrix() {
  static_assert(KokkosSparse::is_crs_matrix<Matrix>::value,
                "stiva::scratch_crs and scratch_crs_like make a KokkosSparse::CrsMatrix");
  static_assert(!std::is_const_v<typename Matrix::value_type>,
                "stiva::scratch_crs and scratch_crs_like need a matrix whose values are not const");
}

/// Stops short of the type's largest value, as the row map has one more entry than there are rows.
template <class Index, std::integral Count>
Index crs_count(std::string_view label, const char* what, Count count) {
  constexpr Index limit = std::numeric_limits<Index>::max() - 1;
  if (std::cmp_less(count, 0) || std::cmp_greater(count, limit)) {
    throw std::invalid_argument("stiva::scratch_crs: " + quote(label) + " cannot have " +
                                std::to_string(count) + " " + what + "; its index type allows 0 to " +
                                std::to_string(limit));
  }
  return static_cast<Index>(count);
}

}  // namespace detail

/// A matrix and its three arrays, which are writable here: a CrsMatrix shows its row map as const.
template <class Matrix>
struct ScratchCrs {
  Matrix matrix;                                          ///< on the three arrays
  typename Matrix::row_map_type::non_const_type row_map;  ///< one more than the rows
  typename Matrix::index_type entries;                    ///< each nonzero's column
  typename Matrix::values_type values;                    ///< each nonzero's value
};

/// A matrix whose three arrays come uninitialised from `scratch`, and are valid until that is released.
///
/// Throws std::invalid_argument, before it takes anything, for a count that is negative or too large for the
/// matrix's index types. After OutOfMemory, the arrays already taken stay with the lock.
template <class Matrix, class Exec>
ScratchCrs<Matrix> scratch_crs(const ScratchLock<Exec>& scratch, Label label, std::integral auto rows,
                               std::integral auto columns, std::integral auto nonzeros) {
  detail::require_crs_matrix<Matrix>();
  using Ordinal = typename Matrix::non_const_ordinal_type;
  const auto row_count = detail::crs_count<Ordinal>(label.text, "rows", rows);
  const auto column_count = detail::crs_count<Ordinal>(label.text, "columns", columns);
  const auto size = detail::crs_count<typename Matrix::non_const_size_type>(label.text, "nonzeros", nonzeros);

  const std::string name(label.text);
  const auto part = [&](const std::string& text) { return Label(text, label.file, label.line); };
  ScratchCrs<Matrix> crs;
  crs.values = scratch_view<decltype(crs.values)>(scratch, part(name + ".values"), size);
  crs.entries = scratch_view<decltype(crs.entries)>(scratch, part(name + ".entries"), size);
  crs.row_map = scratch_view<decltype(crs.row_map)>(scratch, part(name + ".row_map"), row_count + 1);
  crs.matrix = Matrix(name, row_count, column_count, size, crs.values, crs.row_map, crs.entries);
  return crs;
}

/// A matrix that shares the graph of `pattern`, with uninitialised values from `scratch`.
template <class Matrix, class Exec>
Matrix scratch_crs_like(const ScratchLock<Exec>& scratch, Label label, const Matrix& pattern) {
  detail::require_crs_matrix<Matrix>();
  Matrix matrix = pattern;
  matrix.values = scratch_view<typename Matrix::values_type>(scratch, label, pattern.nnz());
  return matrix;
}

template <class Matrix, class Exec, class... Arguments>
detail::the_lock_must_outlive_its_views_so_give_it_a_name* scratch_crs(const ScratchLock<Exec>&&,
                                                                       const Arguments&...) = delete;
template <class Exec, class... Arguments>
detail::the_lock_must_outlive_its_views_so_give_it_a_name* scratch_crs_like(const ScratchLock<Exec>&&,
                                                                            const Arguments&...) = delete;

}  // namespace stiva
