// SPDX-License-Identifier: Apache-2.0
#include "profiler/command/launch.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "build_facts.hpp"

namespace stiva::profiler {

void require_program(const std::vector<std::string>& command, std::string_view subcommand,
                     std::string_view usage) {
  if (!command.empty() && !command[0].starts_with('-')) return;
  const std::string cause =
      command.empty() ? "no program to run"
                      : detail::quote(command[0]) + " is not an option of " + std::string(subcommand);
  throw std::invalid_argument(cause + "; write: " + std::string(usage));
}

std::string find_companion(std::string_view file, std::string_view what) {
  const std::filesystem::path directory = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const auto path_in = [&](const char* relative) { return (directory / relative / file).lexically_normal(); };
  for (const char* relative : {installed_directory, built_directory})
    if (std::filesystem::exists(path_in(relative))) return path_in(relative);
  throw std::runtime_error(std::string(what) + " is not at " +
                           detail::quote(path_in(installed_directory).string()) +
                           "; keep it beside the command as it was installed");
}

int become(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());

  const int error = errno;
  std::cerr << "stiva: cannot run " << detail::quote(command[0]) << ": " << std::strerror(error) << '\n';
  return error == ENOENT ? 127 : 126;
}

}  // namespace stiva::profiler
