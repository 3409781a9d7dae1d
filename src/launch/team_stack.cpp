// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/launch/team_stack.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include <stiva/detail/arguments/view_checks.hpp>
#include <stiva/detail/memory/team_ledger.hpp>
#include <stiva/detail/support/text.hpp>

#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

template <class Exec>
struct TeamLabels {
  using HostSide = std::conditional_t<is_device<Exec>, PinnedSpace, Kokkos::HostSpace>;
  struct Memory {
    Kokkos::View<TeamLabel, typename Exec::memory_space> label;
    Kokkos::View<std::uint32_t, HostSide> peak_for_host;
  };

  TeamLabels() {
    at_finalize([this] {
      Kokkos::fence("stiva::TeamScratch");
      close_team_peaks();
      all.clear();
    });
  }

  const Memory& find(const Exec& exec, const std::string& name) {
    const std::lock_guard lock(mutex);
    const std::pair key(name, StreamOf<Exec>(&exec).device());
    if (const auto found = all.find(key); found != all.end()) return found->second;
    const Memory memory{
        decltype(Memory::label)(Kokkos::view_alloc(exec, "stiva::TeamScratch", Kokkos::WithoutInitializing)),
        decltype(Memory::peak_for_host)(
            Kokkos::view_alloc("stiva::TeamScratch", Kokkos::WithoutInitializing))};
    memory.peak_for_host() = 0;
    Kokkos::deep_copy(exec, memory.label,
                      TeamLabel{fault_prefix("stiva::TeamScratch", name), 0, memory.peak_for_host.data()});
    exec.fence("stiva::TeamScratch");
    return all.emplace(key, memory).first->second;
  }

  std::mutex mutex;
  std::map<std::pair<std::string, int>, Memory> all;  ///< by label and device
};

}  // namespace

template <int Index>
TeamRoom TeamRooms<Index>::make(const Backend<Index>& exec, std::string_view label, std::size_t bytes,
                                int level) {
  const std::string name(label);
  const auto refuse_room = [&](const std::string& reason) {
    refuse("stiva::TeamScratch " + quote(name), reason);
  };
  if (level != 0 && level != 1) refuse_room("the level is " + std::to_string(level) + ", and must be 0 or 1");
  const std::size_t most =
      Kokkos::TeamPolicy<Backend<Index>>::scratch_size_max(level) - 2 * std::size_t{TeamRoom::alignment};
  if (bytes > most)
    refuse_room("a team can have " + std::to_string(most) + " bytes at level " + std::to_string(level) +
                ", and not " + std::to_string(static_cast<std::int64_t>(bytes)));
  if (is_capturing(exec)) throw MisuseError("stiva::TeamScratch: make it before its stream captures a graph");

  static Immortal<TeamLabels<Backend<Index>>> labels;
  const auto& memory = labels->find(exec, name);
  note_team_scratch(name, bytes, memory.peak_for_host.data());
  return {memory.label.data(), nullptr, static_cast<std::uint32_t>(bytes), level, settings().check};
}

template struct TeamRooms<0>;
template struct TeamRooms<1>;
template struct TeamRooms<2>;

}  // namespace stiva::detail
