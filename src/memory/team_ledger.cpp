// SPDX-License-Identifier: Apache-2.0
#include <stiva/detail/memory/team_ledger.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include <dlfcn.h>

#include <stiva/detail/backend/compiler.hpp>

#include "pool/loan_hook.hpp"
#include "support/immortal.hpp"

namespace stiva::detail {
namespace {

struct TeamEntry {
  std::size_t given = 0;
  std::size_t peak = 0;
  std::set<std::uint32_t*> sources;  ///< one for each back end and device

  TeamScratchUsage read(const std::string& label) {
    for (std::uint32_t* source : sources) peak = std::max<std::size_t>(peak, load_relaxed(source));
    return {label, given, peak};
  }
};

struct TeamLedger {
  std::mutex mutex;
  std::map<std::string, TeamEntry> entries;
};

TeamLedger& team_ledger() {
  static Immortal<TeamLedger> ledger;
  return *ledger;
}

}  // namespace

void note_team_scratch(const std::string& label, std::size_t bytes, std::uint32_t* peak) {
  const std::lock_guard lock(team_ledger().mutex);
  TeamEntry& entry = team_ledger().entries[label];
  entry.given = std::max(entry.given, bytes);
  entry.sources.insert(peak);
}

void close_team_peaks() {
  const auto profiler =
      reinterpret_cast<pool::TeamScratchHook>(dlsym(RTLD_DEFAULT, pool::team_scratch_hook_name));
  const std::lock_guard lock(team_ledger().mutex);
  for (auto& [label, entry] : team_ledger().entries) {
    const TeamScratchUsage usage = entry.read(label);
    if (profiler != nullptr && !entry.sources.empty())
      profiler(label.data(), label.size(), usage.given, usage.peak);
    entry.sources.clear();
  }
}

std::vector<TeamScratchUsage> team_peaks() {
  const std::lock_guard lock(team_ledger().mutex);
  std::vector<TeamScratchUsage> all;
  for (auto& [label, entry] : team_ledger().entries) all.push_back(entry.read(label));
  return all;
}

}  // namespace stiva::detail
