// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/process.hpp"

#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include <unistd.h>

namespace stiva::profiler {
namespace {

std::optional<Count> number_in(const char* name) {
  const std::string text = variable(name);
  Count number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || *end != '\0') return std::nullopt;
  return number;
}

/// The launcher's variables tell the rank without MPI, which may not be linked or started.
void find_rank(Process& process) {
  constexpr std::array<std::pair<const char*, const char*>, 7> launchers{
      {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
       {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
       {"PMI_RANK", "PMI_SIZE"},
       {"PALS_RANKID", "PMI_SIZE"},
       {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
       {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
       {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}};
  // Slurm gives a batch script itself the rank 0, but no step.
  const bool is_batch_script = !variable("SLURM_JOB_ID").empty() && variable("SLURM_STEP_ID").empty();
  for (const auto& [rank, size] : launchers) {
    if (!number_in(rank) || (is_batch_script && std::string_view(rank) == "SLURM_PROCID")) continue;
    process.rank = number_in(rank);
    process.ranks = number_in(size);
    return;
  }
}

}  // namespace

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Process describe_process() {
  Process process;
  std::error_code ignored;
  process.program = std::filesystem::read_symlink("/proc/self/exe", ignored).filename();
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) == 0) process.host = host.data();
  process.pid = getpid();
  process.start_unix_us = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  find_rank(process);
  return process;
}

}  // namespace stiva::profiler
