// SPDX-License-Identifier: Apache-2.0
#include <string>

#include <stiva/pooled_view.hpp>
#include <stiva/usage.hpp>

#include "support/backend.hpp"

namespace stiva::perf {
namespace {

using Vector = Kokkos::View<double*>;

/// Made and dropped.
void pooled_against_kokkos(benchmark::State& state) {
  const Exec exec;
  const std::size_t count = at_run_time(1 << 17);
  bool got_memory = true;
  compare(
      state, on_a_gpu(20),
      [&] {
        got_memory &= is_real(
            pooled_view<Vector>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "pooled"), count)
                .data());
      },
      [&] {
        got_memory &=
            is_real(Vector(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, "plain"), count).data());
      });
  require(state, got_memory && usage().in_use == 0, "a request gave no memory, or was not released");
}

/// The same line with Stiva's name and with Kokkos'. Each leaves `view` with `last` as its last value.
template <class Stiva, class Plain>
bool add_renamed(const std::string& name, double last, Stiva with_stiva, Plain with_kokkos) {
  for (const int log2 : {7, 17, 22}) {
    add_benchmark(name + "/" + power_name(log2) + "/vs_kokkos", [=](benchmark::State& state) {
      const std::size_t count = at_run_time(std::size_t{1} << log2);
      const Vector ones("ones", count);
      Kokkos::deep_copy(ones, 1.0);
      Vector ours("ours", count), theirs("theirs", count);
      compare(state, no_slower, [&] { with_stiva(ours, ones); }, [&] { with_kokkos(theirs, ones); });
      require(state, read(Exec(), ours, ours.size() - 1) == last, "the last value is wrong");
    });
  }
  return true;
}

/// The other of two lengths, so that each call has work.
std::size_t next_length(const Vector& view, const Vector& model) {
  return model.size() + (view.size() == model.size() ? 1 : 0);
}

bool add_renamed_calls() {
  using In = const Vector&;
  const Kokkos::HostSpace host;
  add_renamed(
      "pooled_view/zeroed", 0, [](Vector& view, In ones) { view = pooled_view<Vector>("a", ones.size()); },
      [](Vector& view, In ones) { view = Vector("a", ones.size()); });
  add_renamed(
      "pooled_resize", 0, [](Vector& view, In ones) { pooled_resize(view, next_length(view, ones)); },
      [](Vector& view, In ones) { Kokkos::resize(view, next_length(view, ones)); });
  add_renamed(
      "pooled_realloc", 0, [](Vector& view, In ones) { pooled_realloc(view, next_length(view, ones)); },
      [](Vector& view, In ones) { Kokkos::realloc(view, next_length(view, ones)); });
  add_renamed(
      "pooled_mirror", 0, [=](In view, In /*ones*/) { is_real(pooled_mirror(host, view).data()); },
      [=](In view, In /*ones*/) { is_real(Kokkos::create_mirror_view_and_copy(host, view).data()); });
  add_renamed(
      "fenced_copy", 1, [](In view, In ones) { stiva::deep_copy(view, ones); },
      [](In view, In ones) { Kokkos::deep_copy(view, ones); });
  add_renamed(
      "fenced_zeroing", 0, [](In view, In /*ones*/) { stiva::deep_copy(view, 0.0); },
      [](In view, In /*ones*/) { Kokkos::deep_copy(view, 0.0); });
  return add_renamed(
      "fenced_fill", 2, [](In view, In /*ones*/) { stiva::deep_copy(view, 2.0); },
      [](In view, In /*ones*/) { Kokkos::deep_copy(view, 2.0); });
}

/// Either the View alone, of a buffer that lasts, or the two together.
void owning_against_buffer(benchmark::State& state, bool makes_the_buffer) {
  const Exec exec;
  const std::size_t count = at_run_time(1 << 17);
  const auto buffer = [&] { return make_buffer<double*>(exec, "buffer", count); };
  const auto lasting = buffer();
  bool got_memory = true;
  compare(
      state, at_least(0.5),
      [&] {
        got_memory &= is_real((makes_the_buffer ? buffer().owning_view() : lasting.owning_view()).data());
      },
      [&] { got_memory &= is_real(buffer().data()); });
  require(state, got_memory && lasting.use_count() == 1, "a request gave no memory, or was not released");
}

const bool are_added = add_renamed_calls() &&
                       add_benchmark("pooled_view/1MiB/vs_kokkos_view", pooled_against_kokkos) &&
                       add_benchmark("owning_view/vs_buffer",
                                     [](benchmark::State& state) { owning_against_buffer(state, false); }) &&
                       add_benchmark("buffer_and_owning_view/vs_buffer",
                                     [](benchmark::State& state) { owning_against_buffer(state, true); });

}  // namespace
}  // namespace stiva::perf
