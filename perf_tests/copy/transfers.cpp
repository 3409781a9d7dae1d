// SPDX-License-Identifier: Apache-2.0
// Mirrors, single values and halos. Run it under taskset for fewer cores.
#include <cmath>
#include <random>
#include <vector>

#include <stiva/copy_batch.hpp>
#include <stiva/deep_copy.hpp>

#include "baselines/blas.hpp"
#include "baselines/cub.hpp"
#include "support/vectors.hpp"

namespace stiva::perf {
namespace {

using Doubles = Kokkos::View<double*>;

void add_mirror(std::int64_t bytes, Target target) {
  for (const bool is_up : {true, false}) {
    add_benchmark((is_up ? "from_mirror/" : "to_mirror/") + size_name(bytes) + "/vs_kokkos",
                  [=](benchmark::State& state) {
                    const Doubles source = signs<double>(bytes / 8), device("device", source.size());
                    const auto mirror = Kokkos::create_mirror(source);
                    stiva::deep_copy(mirror, source);
                    stiva::deep_copy(device, mirror);
                    require(state, are_equal(device, source), "the copy differs from its source");
                    if (is_up)
                      compare(
                          state, target, [&] { stiva::deep_copy(device, mirror); },
                          [&] { Kokkos::deep_copy(device, mirror); });
                    else
                      compare(
                          state, target, [&] { stiva::deep_copy(mirror, device); },
                          [&] { Kokkos::deep_copy(mirror, device); });
                  },
                  bytes > 1 << 24 ? 5 : 11);
  }
}

void read_one(benchmark::State& state) {
  const Exec exec;
  const Doubles x = signs<double>(100);
  compare_values(
      state, at_least(1), [&] { return stiva::read(exec, x, 42); },
      [&] {
        double value = 0;
        Kokkos::deep_copy(value, Kokkos::subview(x, 42));
        return value;
      });
}

/// The 26 faces, edges and corners, two deep, of five variables on a cube.
void add_halos(int cells, bool packs) {
  add_benchmark(
      (packs ? "pack_halos/5x" : "unpack_halos/5x") + std::to_string(cells) + "^3/vs_kokkos",
      [=](benchmark::State& state) {
        using Field = Kokkos::View<double****>;
        constexpr int depth = 2;
        const int side = cells + 2 * depth;
        const Doubles whole = signs<double>(std::int64_t{5} * side * side * side),
                      flat = signs<double>(std::ssize(whole) + 1);
        // The variables are the slowest dimension on either back end.
        const auto field = [](double* memory, int nx, int ny, int nz) {
          return on_gpu ? Field(memory, nx, ny, nz, 5) : Field(memory, 5, nx, ny, nz);
        };
        const Field u = field(whole.data(), side, side, side);
        const Exec exec;
        CopyBatch batch(exec);
        std::vector<std::function<void()>> copies;
        const int ghost = packs ? depth : 0;
        const std::pair<int, int> ranges[] = {
            {ghost, ghost + depth}, {depth, side - depth}, {side - ghost - depth, side - ghost}};
        double* next = flat.data();
        for (int n = 0; n < 27; ++n) {
          if (n == 13) continue;
          const auto x = ranges[n % 3], y = ranges[n / 3 % 3], z = ranges[n / 9];
          const std::pair all(0, 5);
          const auto part = on_gpu ? Kokkos::subview(u, x, y, z, all) : Kokkos::subview(u, all, x, y, z);
          const Field buffer = field(next, x.second - x.first, y.second - y.first, z.second - z.first);
          next += buffer.size();
          packs ? batch.add(buffer, part) : batch.add(part, buffer);
          copies.emplace_back(
              [=] { packs ? Kokkos::deep_copy(exec, buffer, part) : Kokkos::deep_copy(exec, part, buffer); });
        }
        const auto by_stiva = [&] {
          batch.run();
          exec.fence();
        };
        const auto by_kokkos = [&] {
          for (const auto& copy : copies) copy();
          exec.fence();
        };
        const Doubles written = packs ? flat : whole, ours("ours", written.size());
        by_stiva();
        Kokkos::deep_copy(ours, written);
        compare(state, on_a_gpu(5, no_slower), by_stiva, by_kokkos);
        by_kokkos();
        require(state, are_equal(ours, written), "the two results differ");
      },
      11);
}

/// 4096 copies whose lengths are spread evenly over the powers of two, up to `longest` values.
template <class T>
void add_mixed(const std::string& type, int longest) {
  add_benchmark(
      "batch_of_4096_" + type + "/up_to_" + size_name(longest * sizeof(T)) +
          (has_cublas ? "/vs_cub" : "/vs_one_by_one"),
      [=](benchmark::State& state) {
        std::mt19937 random(1);
        std::vector<std::int64_t> starts{0};
        while (starts.size() <= 4096)
          starts.push_back(starts.back() +
                           std::lround(std::pow(longest, std::generate_canonical<double, 32>(random))));
        const Kokkos::View<T*> from = signs<T>(starts.back()), ours("ours", from.size()),
                               theirs("theirs", from.size());
        // The pieces go in the reverse order, so that the two sides are not aligned alike.
        const auto source = [&](int i) { return Kokkos::subview(from, std::pair(starts[i], starts[i + 1])); };
        const auto target = [&](const auto& to, int i) {
          return Kokkos::subview(to, std::pair(starts.back() - starts[i + 1], starts.back() - starts[i]));
        };
        const Exec exec;
        CopyBatch batch(exec);
        for (int i = 0; i < 4096; ++i) batch.add(target(ours, i), source(i));
        const auto by_stiva = [&] {
          batch.run();
          exec.fence();
        };
#ifdef KOKKOS_ENABLE_CUDA
        std::vector<ByteCopy> copies;
        for (int i = 0; i < 4096; ++i)
          copies.push_back({target(theirs, i).data(), source(i).data(), source(i).size() * sizeof(T)});
        compare(state, no_slower, by_stiva, cub_batched_copy(copies));
#else
        compare(state, no_slower, by_stiva, [&] {
          for (int i = 0; i < 4096; ++i) stiva::deep_copy(exec, target(theirs, i), source(i));
          exec.fence();
        });
#endif
        require(state, are_equal(ours, theirs), "the two results differ");
      },
      9);
}

const bool transfers_added = [] {
  for (const int cells : {32, 128}) {
    add_halos(cells, true);
    add_halos(cells, false);
  }
  for (const int longest : {1 << 7, 1 << 13, on_gpu ? 1 << 17 : 1 << 15})
    add_mixed<double>("double", longest);
  add_mixed<std::int8_t>("int8", 1 << 16);
  if (!on_gpu) return true;
  add_benchmark("read/vs_kokkos", read_one);
  for (const std::int64_t bytes :
       {8, 256, 1 << 10, 4 << 10, 64 << 10, 512 << 10, 1 << 20, 2 << 20, 5 << 20, 64 << 20})
    add_mirror(bytes, no_slower);
  add_mirror(16 << 20, at_least(2));
  add_mirror(256 << 20, at_least(2.5));
  return true;
}();

}  // namespace
}  // namespace stiva::perf
