// SPDX-License-Identifier: Apache-2.0
// Programs whose allocations test_programs.py knows. With no arguments it lists the back ends and their
// memory spaces; with BACKEND PROGRAM it runs one.
#include <cstring>
#include <iostream>
#include <map>
#include <new>
#include <string>

#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ScopedRegion.hpp>

#include <stiva/buffer.hpp>
#include <stiva/parallel_reduce.hpp>
#include <stiva/pooled_view.hpp>
#include <stiva/scratch.hpp>
#include <stiva/team_scratch.hpp>
#include <stiva/usage.hpp>

namespace {

using Kokkos::Profiling::ScopedRegion;

constexpr std::size_t mebibyte = 1 << 20;
constexpr int steps = 20;

template <class Exec>
using Bytes = Kokkos::View<char*, typename Exec::memory_space>;

template <class Exec>
void plain(const Exec& exec) {
  const Bytes<Exec> state("state", 4 * mebibyte);
  const Bytes<Kokkos::DefaultHostExecutionSpace> probe("probe", 800);
  for (int step = 0; step < steps; ++step) {
    const ScopedRegion region("step");
    const Bytes<Exec> flux("flux", 2 * mebibyte);
    for (int stage = 0; stage < 3; ++stage) {
      const ScopedRegion inner("stage");
      const Bytes<Exec> slope(Kokkos::view_alloc(Kokkos::WithoutInitializing, "slope"), 1000);
    }
  }
  const ScopedRegion region("output");
  const auto corner = Kokkos::subview(state, std::pair(0, 800));
  for (int upload = 0; upload < 3; ++upload) Kokkos::deep_copy(exec, corner, probe);
  Kokkos::deep_copy(exec, probe, corner);
  Kokkos::deep_copy(state, 'x');
}

template <class Exec>
void pooled(const Exec& exec) {
  const Bytes<Exec> state("state", 4 * mebibyte);
  const auto halo = stiva::make_buffer<char*>(exec, "halo", 5000);
  for (int step = 0; step < steps; ++step) {
    const ScopedRegion region(step < 3 ? "warm-up" : "step");
    stiva::ScratchLock<Exec> scratch(exec);
    [[maybe_unused]] const auto slope = scratch.template view<char*>("slope", 1000);
    [[maybe_unused]] const auto flux = scratch.template view<char*>("flux", 6 * mebibyte);
  }
}

template <class Exec>
void nested(const Exec& exec) {
  using Space = typename Exec::memory_space;
  const auto take = [&](const char* label, std::size_t bytes) {
    stiva::ScratchLock<Exec> scratch(exec);
    [[maybe_unused]] const auto view = scratch.template view<char*>(label, bytes);
  };
  stiva::ScratchLock<Exec> outer(exec);
  [[maybe_unused]] const auto held = outer.template view<char*>("held", 1024);
  take("first", 2048);
  take("second", 512);
  std::cout << stiva::usage<Space>().peak << '\n';
  stiva::reset_peak();
  const ScopedRegion region("after reset");
  take("third", 512);
  std::cout << stiva::usage<Space>().peak << '\n';
}

template <class Exec>
void odd_label(const Exec& /*exec*/) {
  for (int step = 0; step < steps; ++step) const Bytes<Exec> view("a \"quote\", a \\ and a\nnewline", 64);
}

template <class Exec>
void fills(const Exec& exec) {
  const Kokkos::View<double*, typename Exec::memory_space> view("filled", 1000);
  for (int call = 0; call < 100; ++call) Kokkos::deep_copy(exec, view, 1.0);
  exec.fence();
}

/// Above the size at which glibc always maps fresh pages.
template <class Exec>
void page_faults(const Exec& /*exec*/) {
  for (int step = 0; step < 6; ++step) {
    const Bytes<Kokkos::DefaultHostExecutionSpace> touched("touched", 40 * mebibyte);
    const Bytes<Kokkos::DefaultHostExecutionSpace> small("small", 100);
    // The one form of operator new that is watched, here with no word to Kokkos.
    void* const direct(operator new(33 * mebibyte, std::align_val_t{64}, std::nothrow));
    std::cout << std::memset(direct, step, 33 * mebibyte) << '\n';
    operator delete(direct, std::align_val_t{64}, std::nothrow);
  }
}

template <class Exec>
void out_of_memory(const Exec& /*exec*/) {
  const Bytes<Exec> state("state", 4 * mebibyte);
  const ScopedRegion region("grow");
  const Bytes<Exec> vast("vast", std::size_t{1} << 50);
}

template <class Exec>
void resized(const Exec& exec) {
  Bytes<Exec> state("state", mebibyte);
  for (const std::size_t size : {2, 3, 4}) Kokkos::resize(exec, state, size * mebibyte);
  for (int step = 0; step < 5 * steps; ++step) const Bytes<Exec> flux("flux", 8 * mebibyte);
}

template <class Exec>
void teams(const Exec& exec) {
  using Teams = Kokkos::TeamPolicy<Exec>;
  const stiva::TeamScratch space(exec, "<columns>", 4096);
  Kokkos::parallel_for(
      space.policy(Teams(exec, 10, 1)), KOKKOS_LAMBDA(const typename Teams::member_type& team) {
        stiva::TeamLock scratch(space, team);
        static_cast<void>(scratch.template view<double*>(team.league_rank()));
      });
}

/// Three places with one label, and at one depth in the stack.
template <class Exec>
void unlabelled(const Exec& /*exec*/) {
  const Bytes<Exec> state("", 64);
  for (int step = 0; step < steps; ++step) {
    const Bytes<Exec> strain("", 64);
    const Bytes<Exec> gradient("", 64);
  }
}

/// As Omega_h's arrays are.
template <class Exec>
struct Array {
  [[gnu::noinline]] explicit Array(std::size_t size) : view("", size) {}
  Bytes<Exec> view;
};

template <class Exec>
void wrapped(const Exec& /*exec*/) {
  const Array<Exec> mesh(1000);
  for (int step = 0; step < steps; ++step) {
    const Array<Exec> marks(16);
    const Array<Exec> offsets(320);
  }
  const Array<Exec> output(mebibyte);
}

/// The lines that the report advises for these Views, word for word.
template <class ViewType>
void follow_advice(const Kokkos::DefaultExecutionSpace& exec, auto... extents) {
  // clang-format off
  stiva::ScratchLock scratch(exec);  // in a scope that holds every use
  { [[maybe_unused]] auto view = scratch.template zeros<ViewType>("int \"?\?/\\\0121\317\201", extents...); }
  { [[maybe_unused]] auto view = scratch.template view<ViewType>("scratch", extents...); }
  { auto view = stiva::pooled_view<ViewType>("", extents...); }
  { auto view = stiva::pooled_view<ViewType>(Kokkos::view_alloc(Kokkos::WithoutInitializing, "new"), extents...); }
  { ViewType unfenced = stiva::make_buffer<ViewType>(exec, "", extents...).owning_view(); }
  { ViewType unfenced = stiva::make_buffer<ViewType>(exec, "new", extents...).owning_view(); }
  // clang-format on
}

template <class Exec>
void advised(const Exec& /*exec*/) {
  follow_advice<Kokkos::View<double**>>({}, 3, 4);
}

template <class Exec>
void operations(const Exec& exec) {
  const Kokkos::View<int*, typename Exec::memory_space> values("values", 1000);
  const Kokkos::View<int, typename Exec::memory_space> kept("kept");
  const Kokkos::RangePolicy<Exec> all(exec, 0, 1000);
  const auto add = KOKKOS_LAMBDA(int i, int& sum) { sum += values(i); };
  const auto count = KOKKOS_LAMBDA(int /*i*/, int& sum, bool /*is_final*/) { ++sum; };
  for (int step = 0, result = 0; step < steps; ++step) {
    Kokkos::deep_copy(values, step);
    Kokkos::parallel_reduce("to the host", all, add, result);
    Kokkos::parallel_reduce("to a View", all, add, kept);
    Kokkos::parallel_scan("offsets", all, count, result);
    stiva::parallel_reduce("by Stiva", all, add, result);
  }
}

/// Takes the allocation callbacks from the tool, as Idefix does to count its own memory.
template <class Exec>
void own_callbacks(const Exec& exec) {
  const Bytes<Exec> seen("seen", 64);
  const auto ignore = [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t) {};
  Kokkos::Tools::Experimental::set_allocate_data_callback(ignore);
  Kokkos::Tools::Experimental::set_deallocate_data_callback(ignore);
  plain(exec);
}

template <class Exec>
struct Backend {
  static void run(const std::string& program) {
    const std::map<std::string, void (*)(const Exec&)> programs{{"plain", plain<Exec>},
                                                                {"pooled", pooled<Exec>},
                                                                {"nested", nested<Exec>},
                                                                {"teams", teams<Exec>},
                                                                {"fills", fills<Exec>},
                                                                {"wrapped", wrapped<Exec>},
                                                                {"advised", advised<Exec>},
                                                                {"operations", operations<Exec>},
                                                                {"own_callbacks", own_callbacks<Exec>},
                                                                {"resized", resized<Exec>},
                                                                {"unlabelled", unlabelled<Exec>},
                                                                {"page_faults", page_faults<Exec>},
                                                                {"out_of_memory", out_of_memory<Exec>},
                                                                {"odd_label", odd_label<Exec>}};
    programs.at(program)(Exec());
  }
};

struct Entry {
  const char* space;
  void (*run)(const std::string&);
};

template <class... Exec>
std::map<std::string, Entry> entries_of() {
  return {{Exec::name(), Entry{Exec::memory_space::name(), Backend<Exec>::run}}...};
}

}  // namespace

int main(int argc, char** argv) {
  const auto backends = entries_of<
#ifdef KOKKOS_ENABLE_SERIAL
      Kokkos::Serial,
#endif
      Kokkos::DefaultExecutionSpace, Kokkos::DefaultHostExecutionSpace>();
  if (argc != 3) {
    for (const auto& [name, entry] : backends) std::cout << name << ' ' << entry.space << '\n';
    return 0;
  }
  const Kokkos::ScopeGuard kokkos;
  backends.at(argv[1]).run(argv[2]);
}
