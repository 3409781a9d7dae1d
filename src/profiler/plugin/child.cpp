// SPDX-License-Identifier: Apache-2.0
#include "profiler/plugin/child.hpp"

#include <array>
#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace stiva::profiler {
namespace {

constexpr int pause_ms = 1, longest_silence_ms = 60'000;

// Read when the plug-in loads: the program may change its environment later.
std::string& library_path = *new std::string([] {
  const char* const path = std::getenv("LD_LIBRARY_PATH");
  return "LD_LIBRARY_PATH=" + std::string(path == nullptr ? "" : path);
}());

/// In a process group of its own, which Ctrl-C does not reach, and with no variable that would preload a
/// library or send for debug information over the network.
pid_t spawn(std::vector<std::string>& command, int output) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  const std::array<char*, 2> environment{library_path.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), environment.data()) != 0)
    child = 0;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return child;
}

}  // namespace

std::string output_of(std::vector<std::string> command, const std::function<void()>& meanwhile) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  const pid_t child = spawn(command, ends[1]);
  close(ends[1]);
  std::string output;
  std::array<char, 4096> chunk{};
  for (pollfd readable{ends[0], POLLIN, 0}; child != 0;) {
    bool is_ready = false;
    for (int silence = 0; !is_ready && silence < longest_silence_ms; silence += pause_ms) {
      meanwhile();
      is_ready = poll(&readable, 1, pause_ms) != 0;
    }
    if (!is_ready) kill(child, SIGKILL);
    const ssize_t size = is_ready ? read(ends[0], chunk.data(), chunk.size()) : 0;
    if (size <= 0) break;
    output.append(chunk.data(), size);
  }
  close(ends[0]);
  if (child != 0) waitpid(child, nullptr, 0);
  return output;
}

}  // namespace stiva::profiler
