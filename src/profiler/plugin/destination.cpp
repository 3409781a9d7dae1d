// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/destination.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "build_facts.hpp"
#include "profiler/format/environment.hpp"
#include "profiler/format/write.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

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

Process describe_process() {
  Process process;
  std::error_code ignored;
  process.program = fs::read_symlink("/proc/self/exe", ignored).filename();
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) == 0) process.host = host.data();
  process.pid = getpid();
  process.start_unix_us = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
  find_rank(process);
  return process;
}

std::string with_tag(fs::path path, const std::string& tag) {
  return path.replace_extension(tag + path.extension().string());
}

void warn_unwritable(const std::string& path, int error) {
  std::fprintf(stderr, "stiva: warning: cannot write the profile %s: %s\n", detail::quote(path).c_str(),
               std::strerror(error));
}

/// Starts the file, unless another process of the same run has done so.
bool claim(const std::string& path, const std::string& run) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) {
    warn_unwritable(path, errno);
    return true;
  }
  flock(file, LOCK_EX);  // some parallel file systems have no locks, and ranks need none
  const std::string opening = opening_of(run);
  std::string found(opening.size(), '\0');
  const bool is_taken = !run.empty() && pread(file, found.data(), found.size(), 0) > 0 && found == opening;
  if (!is_taken && (ftruncate(file, 0) != 0 || pwrite(file, opening.data(), opening.size(), 0) < 0))
    warn_unwritable(path, errno);
  close(file);
  return !is_taken;
}

/// Does not truncate first, for another process could claim the file while it is empty.
bool overwrite(const std::string& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return false;
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) break;
    if (written > 0) text.remove_prefix(written);
  }
  // Another run may have written a longer profile meanwhile. A pipe has no length to set.
  const off_t end = lseek(file, 0, SEEK_CUR);
  const bool is_whole = text.empty() && (end <= 0 || ftruncate(file, end) == 0);
  return close(file) == 0 && is_whole;
}

}  // namespace

Destination::Destination() : run_(variable(run_variable)), process_(describe_process()) {
  const std::string wanted = variable(output_variable).empty() ? default_output : variable(output_variable);
  std::error_code error;
  path_ = fs::absolute(wanted, error);  // the program may change its directory
  if (error) path_ = wanted;
  if (fs::is_other(path_, error)) return;  // a pipe or a device
  if (process_.rank) path_ = with_tag(path_, std::to_string(*process_.rank));
  if (claim(path_, run_)) return;
  path_ = with_tag(path_, "pid" + std::to_string(process_.pid));
  claim(path_, run_);
}

void Destination::write(Profile profile, bool finalized) const {
  const Process measured = std::exchange(profile.process, process_);
  profile.process.duration_ns = measured.duration_ns;
  profile.process.active_ns = measured.active_ns;
  profile.process.finalized = finalized;
  profile.run = run_;
  profile.writer = release_name;
  const std::string text = to_text(profile);

  if (!overwrite(path_, text)) return warn_unwritable(path_, errno);
  if (process_.rank.value_or(0) == 0)
    std::fprintf(stderr, "stiva: wrote %s%s; read it with `stiva report`\n", detail::quote(path_).c_str(),
                 process_.rank ? ", and each rank its own" : "");
}

}  // namespace stiva::profiler
