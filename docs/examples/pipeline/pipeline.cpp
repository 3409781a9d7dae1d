// SPDX-License-Identifier: Apache-2.0
// Streams an array through the device in chunks. While one chunk is computed, the next is on its way up and
// the last on its way down.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>

#include <stiva/stiva.hpp>

using Exec = Kokkos::DefaultExecutionSpace;
using Word = std::uint32_t;
using HostWords = Kokkos::View<Word*, Kokkos::SharedHostPinnedSpace>;

// Enough rounds to take about as long as a transfer does.
constexpr bool has_device = !Kokkos::SpaceAccessibility<Exec, Kokkos::HostSpace>::accessible;
constexpr int rounds = has_device ? 400 : 4;
constexpr int chunk = has_device ? 1 << 21 : 1 << 14;

KOKKOS_INLINE_FUNCTION Word scramble(Word word) {
  for (int round = 0; round < rounds; ++round) word = (word ^ (word >> 15)) * 2654435761U;
  return word;
}

void compute(const Exec& exec, Kokkos::View<Word*> words) {
  Kokkos::parallel_for(
      "scramble", Kokkos::RangePolicy(exec, 0, words.size()),
      KOKKOS_LAMBDA(int i) { words(i) = scramble(words(i)); });
}

void process(const Exec& up, const Exec& work, const Exec& down, HostWords output, HostWords input) {
  const int total = input.extent_int(0);
  stiva::Buffer<Word*> buffers[3];
  stiva::Event downloaded[3];
  for (auto& buffer : buffers) buffer = stiva::make_buffer<Word*>(up, "chunk", chunk);

  for (int first = 0, turn = 0; first < total; first += chunk, turn = (turn + 1) % 3) {
    const std::pair range(first, std::min(first + chunk, total));
    const auto words = Kokkos::subview(buffers[turn].view(), std::pair(0, range.second - first));

    downloaded[turn].wait_on(up);
    stiva::deep_copy(up, words, Kokkos::subview(input, range));
    stiva::Event(up).wait_on(work);
    compute(work, words);
    stiva::Event(work).wait_on(down);
    stiva::deep_copy(down, Kokkos::subview(output, range), words);
    downloaded[turn] = stiva::Event(down);
  }
  down.fence();  // the buffers must outlast the other queues' work
}

double seconds_to_process(const Exec& up, const Exec& work, const Exec& down, HostWords output,
                          HostWords input) {
  const Kokkos::Timer timer;
  process(up, work, down, output, input);
  return timer.seconds();
}

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  // The input repeats, so that the host can check every result in little time.
  constexpr int total = 16 * chunk + 1000;
  constexpr int period = 1009;
  const HostWords input("input", total);
  const HostWords output("output", total);
  Word expected[period];
  for (int i = 0; i < period; ++i) expected[i] = scramble(i + 1);
  for (int i = 0; i < total; ++i) input(i) = i % period + 1;

  const stiva::Queue<Exec> up, down;
  const stiva::Queue<Exec> work(stiva::Priority::High);
  seconds_to_process(up.exec(), up.exec(), up.exec(), output, input);  // warms up
  const double in_turn = seconds_to_process(up.exec(), up.exec(), up.exec(), output, input);
  std::fill_n(output.data(), total, 0);
  const double overlapped = seconds_to_process(up.exec(), work.exec(), down.exec(), output, input);

  int wrong = 0;
  for (int i = 0; i < total; ++i) wrong += output(i) != expected[i % period] ? 1 : 0;
  std::printf("%s: %.2f ms on one queue, %.2f ms on three; %d of %d results wrong\n",
              stiva::device_info(work.exec()).name.c_str(), 1e3 * in_turn, 1e3 * overlapped, wrong, total);
  return wrong == 0 ? 0 : 1;
}
