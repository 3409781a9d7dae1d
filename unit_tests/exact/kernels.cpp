// SPDX-License-Identifier: Apache-2.0

// The kernels that this machine would not choose by itself: narrower vectors, and the one for GPUs.

#include <cstdint>
#include <vector>

#include <stiva/detail/layout/view_kinds.hpp>
#include <stiva/exact_accumulator.hpp>

#include "exact/environment.hpp"
#include "exact/host_adder.hpp"
#include "exact/inputs.hpp"
#include "exact/thread_sum.hpp"
#include "support/backends.hpp"

namespace stiva::test {
namespace {

namespace exact = detail::exact;

/// Compares all digits with those of adding one number at a time, which is itself checked against MPFR.
template <class T>
void expect_total_of(const Input<T>& input, bool is_dot, const exact::Total& total) {
  ExactAccumulator expected;
  for (std::size_t i = 0; i < input.x.size(); ++i) expected.add_product(input.x[i], is_dot ? input.y[i] : 1);
  exact::Total want = exact::Access::total_of(expected), got = total;
  want.propagate_carries();
  got.propagate_carries();
  EXPECT_TRUE(std::ranges::equal(got.words, want.words)) << input.name << (is_dot ? ", dot" : ", sum");
}

template <class T>
void check_instruction_sets(const Input<T>& input) {
  for (int instructions = 0; instructions <= static_cast<int>(exact::best_instructions()); ++instructions) {
    for (const bool is_dot : {false, true}) {
      SCOPED_TRACE(instructions);
      exact::Total total;
      exact::HostAdder<T> adder(total, static_cast<exact::InstructionSet>(instructions), input.x.data(),
                                is_dot ? input.y.data() : nullptr);
      adder.add_run({}, {1, 1}, std::ssize(input.x));
      adder.flush();
      expect_total_of(input, is_dot, total);
    }
  }
}

TEST(ExactKernels, EveryVectorWidthKeepsEveryBit) {
  for_each_input<double>(check_instruction_sets<double>);
  for_each_input<float>(check_instruction_sets<float>);
}

TEST(ExactKernels, SlicesReachTheEndsOfEverySpan) {
  constexpr std::uint64_t ones = ~std::uint64_t{0};
  for (int span = 0; span < 400; ++span) {
    for (const int bottom : {-971, -970, -485, 0, 620}) {
      Input<double> input{
          "span " + std::to_string(span), std::vector(512, number<double>(bottom + span, ones)), {}};
      input.x[span] = number<double>(bottom, ones);
      input.y = input.x;
      check_instruction_sets(input);
    }
  }
}

/// Runs the threads of one small team in turn.
template <class Sum, class T>
void check_device_threads(const Input<T>& input) {
  constexpr int threads = 3;
  const detail::Shape shape =
      detail::shape_of(Kokkos::View<const T*, Kokkos::HostSpace>(input.x.data(), input.x.size()));
  const exact::Operands<T> operands{"", detail::make_plan(shape, shape), input.x.data(), input.y.data()};
  std::vector<std::uint32_t> words(exact::TeamDigits::size);
  for (int thread = 0; thread < threads; ++thread) {
    exact::TeamDigits digits(words.data(), thread);
    exact::ThreadSum<Sum>(operands).add_share(thread, threads, digits);
  }
  exact::Total total;
  for (int word = 0; word < exact::word_count; ++word) {
    total.words[word] = exact::TeamDigits(words.data(), 0).sum_of_copies(word);
  }
  expect_total_of(input, Sum::reads_y, total);
}

TEST(ExactKernels, DeviceThreadsKeepEveryBit) {
  const DefaultEnvironment as_on_a_device;
  for_each_input<double>(check_device_threads<exact::NumberSum<double>, double>);
  for_each_input<double>(check_device_threads<exact::ProductSum<double>, double>);
  for_each_input<float>(check_device_threads<exact::NumberSum<float>, float>);
  for_each_input<float>(check_device_threads<exact::ProductSum<float>, float>);
}

}  // namespace
}  // namespace stiva::test
