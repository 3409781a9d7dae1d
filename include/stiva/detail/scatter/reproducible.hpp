// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <Kokkos_Core.hpp>

#include <stiva/detail/scatter/deposits.hpp>
#include <stiva/detail/scatter/engine.hpp>

// A scatter with the same bits in any order: the two passes of a sum by key, with the user's functor for the
// keys. Integers add up the same anyway, and go to their output in the second pass.

namespace stiva::detail::scattering {

/// Adds each element's fixed-point sum to the output.
template <class T>
struct AddSums {
  using Code = FloatingSum<Wide<T>>;

  T* out;
  Plan plan;  ///< x is in the output, and y numbers the sums
  const std::uint64_t* words;
  Scales scales;
  Faults faults;

  KOKKOS_FUNCTION void operator()(std::int64_t n) const {
    const PassStatus& status = *scales.status;
    const auto count = static_cast<std::int64_t>(status.value_count);
    if (count > FixedPointFormat::max_count || status.log.has_fault != 0) {
      if (n == 0)
        faults.report(count > FixedPointFormat::max_count ? Fault{Fault::ManyValues, {count}}
                                                          : status.log.fault);
      return;
    }
    const Offsets at = plan.locate(n);
    const std::uint32_t* const scale = scales.of_elements + at.y * Code::scales;
    if (*scale == 0) return;
    out[at.x] = static_cast<T>(Wide<T>(out[at.x]) +
                               Code{FixedPointFormat(count)}.result(words + at.y * Code::words, scale));
  }
};

/// One output's part of the workspace, and its Destination in each pass.
template <class T, int Rank>
class ReproducibleOutput {
  static constexpr bool is_integer = std::is_integral_v<T>;
  using Code = FloatingSum<T>;

 public:
  static std::int64_t word_count(const Output<T>& output) {
    const std::int64_t count = is_integer ? 0 : element_count(output.shape);
    return count * Code::words + divide_up(count * Code::scales + 1, 2);
  }

  /// Takes its words from `workspace`, and moves that on.
  ReproducibleOutput(const Destination<T, Add, Rank>& output, std::uint64_t*& workspace)
      : output_(output),
        words_(std::exchange(workspace, workspace + word_count(output))),
        scales_(reinterpret_cast<std::uint32_t*>(
            words_ + (is_integer ? 0 : element_count(output.shape) * Code::words))) {}

  const std::uint32_t* scales() const { return scales_; }

  /// For integers it only checks the indices.
  auto first_destination() const { return like_output<Greatest>(scales_, is_integer ? 0 : Code::scales); }

  auto second_destination() const {
    if constexpr (is_integer)
      return output_;
    else
      return like_output<Add>(words_, Code::words);
  }

  template <class Exec>
  void add_sums([[maybe_unused]] const std::string& label, [[maybe_unused]] const Exec& exec,
                [[maybe_unused]] PassStatus* status, [[maybe_unused]] const Faults& faults) const {
    if constexpr (!is_integer) {
      const Plan plan = make_plan(output_.shape, packed(output_.shape));
      Kokkos::parallel_for(label, Range<Exec>(exec, 0, plan.size),
                           AddSums<T>{output_.data, plan, words_, {scales_, status}, faults});
    }
  }

 private:
  /// With the output's indices, and `width` words for each element.
  template <class Combine, class Word>
  Destination<Word, Combine, Rank> like_output(Word* data, int width) const {
    Destination<Word, Combine, Rank> destination{{data, packed(output_.shape)}, width};
    for (int d = 0; d < destination.shape.rank; ++d) {
      destination.shape.stride[d] *= width;
      destination.begin[d] = output_.begin[d];
    }
    return destination;
  }

  Destination<T, Add, Rank> output_;
  std::uint64_t* words_;
  std::uint32_t* scales_;
};

/// `first_pass(run)` calls `run(reporter)`, and a bad index goes to that reporter.
template <class Policy, class Functor, int... I, class... T, int... Rank, class FirstPass>
void scatter_reproducibly(
    const char* function, const std::string& label, const Policy& policy,
    Deposits<typename Policy::work_tag, Functor, std::integer_sequence<int, I...>, T...> deposits,
    const FirstPass& first_pass, const Destination<T, Add, Rank>&... outputs) {
  static_assert(((sizeof(T) <= (is_complex<T> ? 16 : 8)) && ...),
                "stiva::scatter_add: a reproducible sum takes nothing wider than double");
  const auto& exec = policy.space();
  Workspace workspace(exec);
  constexpr std::int64_t status_words = sizeof(PassStatus) / sizeof(std::uint64_t);
  std::uint64_t* words = cleared_words(
      function, exec, workspace, (status_words + ... + ReproducibleOutput<T, Rank>::word_count(outputs)));
  auto* const status = reinterpret_cast<PassStatus*>(std::exchange(words, words + status_words));
  const std::tuple<ReproducibleOutput<T, Rank>...> fixed_point{
      ReproducibleOutput<T, Rank>(outputs, words)...};

  first_pass([&](const auto& reporter) {
    scatter(label, policy, deposits, reporter, std::get<I>(fixed_point).first_destination()...,
            Destination<std::uint64_t, Add, 0>{{&status->value_count, {}}});
  });
  ((deposits.scales[I] = {std::get<I>(fixed_point).scales(), status}), ...);
  scatter(label, policy, deposits, NoFaults(), std::get<I>(fixed_point).second_destination()...);
  with_faults(function, label, nullptr, exec, [&](const Faults& faults) {
    (std::get<I>(fixed_point).add_sums(label, exec, status, faults), ...);
  });
}

}  // namespace stiva::detail::scattering
