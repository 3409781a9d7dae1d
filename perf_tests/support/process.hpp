// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace stiva::perf {

using Command = std::vector<std::string>;

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& text = "") : file_(std::tmpfile()) {
    if (file_ == nullptr) throw std::runtime_error("cannot make a temporary file");
    std::fputs(text.c_str(), file_);
    std::fseek(file_, 0, SEEK_SET);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::fclose(file_); }

  int descriptor() const { return fileno(file_); }

  std::string text() const {
    std::string text(lseek(descriptor(), 0, SEEK_END), ' ');
    if (pread(descriptor(), text.data(), text.size(), 0) < 0)
      throw std::runtime_error("cannot read a temporary file");
    return text;
  }

 private:
  std::FILE* file_;
};

/// Runs a command, with no shell to add to its time, and returns its standard output. Throws if it fails.
inline std::string output_of(Command command, const std::string& input = "") {
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  const TemporaryFile in(input), out, errors;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, in.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, out.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.descriptor(), STDERR_FILENO);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ) == 0)
    waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&files);
  if (status != 0) throw std::runtime_error(command[0] + " failed: " + out.text() + errors.text());
  return out.text();
}

}  // namespace stiva::perf
