// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/destination.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "profiler/format/environment.hpp"
#include "profiler/format/write.hpp"
#include "profiler/plugin/process.hpp"
#include "support/words.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(written);
  }
  return true;
}

/// Does not truncate first, for another process could claim the file while it is empty.
bool overwrite(int file, std::string_view text) {
  if (!write_all(file, text)) return false;
  const off_t end = lseek(file, 0, SEEK_CUR);  // a pipe has no length to set
  return end <= 0 || ftruncate(file, end) == 0;
}

bool overwrite(const std::string& path, std::string_view text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return false;
  const bool is_whole = overwrite(file, text);
  return close(file) == 0 && is_whole;
}

/// Writes beside the file and renames. Where no other file can be made, it writes in place.
bool replace(const std::string& path, std::string_view text) {
  std::error_code error;
  const fs::path target = fs::canonical(path, error);  // a symbolic link stays one
  if (error || access(target.c_str(), W_OK) != 0) return overwrite(path, text);
  std::string draft = target.parent_path() / ".stiva-XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return errno == EACCES && overwrite(path, text);
  fchmod(file, static_cast<mode_t>(fs::status(target, error).permissions()));
  const bool is_whole = write_all(file, text);
  if (close(file) == 0 && is_whole && rename(draft.c_str(), target.c_str()) == 0) return true;
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  // The file may be a mount point, or belong to another user.
  return is_whole && (cause == EBUSY || cause == EPERM) && overwrite(path, text);
}

}  // namespace

Destination::Destination() : run_(variable(run_variable)), process_(describe_process()) {
  const std::string wanted = variable(output_variable).empty() ? default_output : variable(output_variable);
  std::error_code error;
  path_ = fs::absolute(wanted, error);  // the program may change its directory
  if (error) path_ = wanted;
  is_replaceable_ = !fs::is_other(path_, error);
  if (!is_replaceable_) return;
  if (process_.rank) path_ = with_tag(path_, std::to_string(*process_.rank));
  if (claim()) return;
  path_ = with_tag(path_, "pid" + std::to_string(process_.pid));
  claim();
}

/// Starts the file, unless another process of the same run has done so.
bool Destination::claim() {
  const int file = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) {
    warn(errno);
    return true;
  }
  flock(file, LOCK_EX);  // some parallel file systems have no locks, and ranks need none
  Profile empty;
  empty.regions.emplace_back().calls = 1;
  empty.end = End{Ending::Running, 0, ""};
  fill_in(empty);
  const std::string text = to_text(empty);
  std::string found(text.size(), '\0');
  const bool is_taken =
      !run_.empty() && pread(file, found.data(), found.size(), 0) > 0 && is_of_run(found, run_);
  if (!is_taken && !overwrite(file, text)) warn(errno);
  close(file);
  return !is_taken;
}

void Destination::fill_in(Profile& profile) const {
  const Process measured = std::exchange(profile.process, process_);
  profile.process.duration_ns = measured.duration_ns;
  profile.process.active_ns = measured.active_ns;
  profile.process.finalized = profile.end && profile.end->how == Ending::Finalize;
  profile.run = run_;
  profile.writer = detail::release_name();
}

bool Destination::write(Profile& profile) {
  fill_in(profile);
  const std::string text = to_text(profile);
  const bool is_written = is_replaceable_ ? replace(path_, text) : overwrite(path_, text);
  if (!is_written) warn(errno);
  return is_written;
}

// These two do not use stderr's FILE, which a crashed thread may hold locked.
void Destination::announce(const End& end) const {
  const bool speaks_for_all = process_.rank && end.is_finished();
  if (speaks_for_all && process_.rank != 0) return;
  write_all(STDERR_FILENO, "stiva: wrote " + detail::quote(path_) +
                               (speaks_for_all ? ", and each rank its own" : "") +
                               "; read it with `stiva report`\n");
}

void Destination::warn(int error) {
  if (std::exchange(has_warned_, true)) return;
  write_all(STDERR_FILENO, "stiva: warning: cannot write the profile " + detail::quote(path_) + ": " +
                               std::strerror(error) + '\n');
}

}  // namespace stiva::profiler
