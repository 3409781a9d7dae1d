// SPDX-License-Identifier: Apache-2.0
#include "autopool/host_memory.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "autopool/saturating.hpp"

namespace stiva::autopool {
namespace {

/// Empty if there is no such file.
std::string read_file(const std::string& path) {
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);  // operator new is no cancellation point
  std::string text;
  if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
    std::array<char, 1024> buffer;
    for (ssize_t count = 0; (count = read(file, buffer.data(), buffer.size())) > 0;)
      text.append(buffer.data(), count);
    close(file);
  }
  pthread_setcancelstate(cancel_state, nullptr);
  return text;
}

/// The rest of the first line that holds `key`.
std::optional<std::string> text_after(const std::string& text, std::string_view key) {
  const std::size_t found = text.find(key);
  if (found == std::string::npos) return std::nullopt;
  const std::size_t start = std::min(text.find_first_not_of(" \t", found + key.size()), text.size());
  return text.substr(start, text.find('\n', start) - start);
}

std::optional<std::size_t> number_in(const std::string& path, std::string_view key = "") {
  const std::string text = text_after(read_file(path), key).value_or("");
  std::size_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

struct CgroupVersion {
  const char* membership;  ///< in /proc/self/cgroup
  const char* mount;
  const char* limit;
  const char* usage;
  const char* reclaimable;  ///< in memory.stat
};

constexpr std::array<CgroupVersion, 2> cgroup_versions{
    {{"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", "\ninactive_file"},
     {":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
      "\ntotal_inactive_file"}}};

/// A batch system sets the limit on the job's group, which is some ancestor of the process's.
std::size_t left_in_cgroups(const std::string& root, const CgroupVersion& version) {
  std::size_t left = SIZE_MAX;
  std::optional<std::string> group = text_after(read_file(root + "/proc/self/cgroup"), version.membership);
  while (group) {
    const std::string directory = root + version.mount + *group;
    if (const auto limit = number_in(directory + version.limit)) {
      const std::size_t used =
          saturating_sub(number_in(directory + version.usage).value_or(0),
                         number_in(directory + "/memory.stat", version.reclaimable).value_or(0));
      left = std::min(left, saturating_sub(*limit, used));
    }
    const std::size_t slash = group->rfind('/');
    if (slash == std::string::npos) break;
    group->resize(slash);
  }
  return left;
}

}  // namespace

std::size_t available_host_bytes(const std::string& root) {
  std::size_t left = SIZE_MAX / 2;
  if (const auto kibibytes = number_in(root + "/proc/meminfo", "MemAvailable:")) left = *kibibytes << 10;
  for (const CgroupVersion& version : cgroup_versions) left = std::min(left, left_in_cgroups(root, version));
  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, std::pair{RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const std::size_t mapped = number_in(root + "/proc/self/status", key).value_or(0) << 10;
    left = std::min(left, saturating_sub(limit.rlim_cur, mapped));
  }
  return left;
}

std::size_t resident_bytes() { return number_in("/proc/self/statm", " ").value_or(0) * getpagesize(); }

}  // namespace stiva::autopool
