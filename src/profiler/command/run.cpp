// SPDX-License-Identifier: Apache-2.0
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "build_facts.hpp"
#include "profiler/command/commands.hpp"
#include "profiler/format/environment.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;
using detail::quote;

std::string find_plugin() {
  const fs::path directory = fs::read_symlink("/proc/self/exe").parent_path();
  for (const char* relative : {installed_plugin, built_plugin}) {
    std::string path = (directory / relative).lexically_normal();
    if (!fs::exists(path)) continue;
    if (path.find(';') != std::string::npos)
      throw std::runtime_error("Kokkos cannot load " + quote(path) + ", because the path has a semicolon");
    return path;
  }
  throw std::runtime_error("the plug-in is not at " +
                           quote((directory / installed_plugin).lexically_normal().string()) +
                           "; keep it beside the command as it was installed");
}

/// Kokkos loads one tool, and aborts when its two variables differ.
void set_tool(const std::string& plugin) {
  for (const char* variable : {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}) {
    const char* other = std::getenv(variable);
    if (other != nullptr && *other != '\0' && plugin != other)
      std::cerr << "stiva: warning: this run leaves out " << variable << '=' << quote(other) << '\n';
    unsetenv(variable);
  }
  setenv("KOKKOS_TOOLS_LIBS", plugin.c_str(), 1);
}

}  // namespace

int run(RunOptions options) {
  if (options.command.empty() || options.command[0].starts_with('-'))
    throw std::invalid_argument((options.command.empty()
                                     ? "no program to run"
                                     : quote(options.command[0]) + " is not an option of run") +
                                "; write: stiva run [-o FILE] -- ./app ARGS");
  if (options.output.empty() || options.output.ends_with('/'))
    throw std::invalid_argument("-o needs the name of a file, not " + quote(options.output));
  set_tool(find_plugin());
  setenv(output_variable, fs::absolute(options.output).c_str(), 1);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  setenv(run_variable, (std::to_string(now) + '-' + std::to_string(getpid())).c_str(), 1);

  std::vector<char*> arguments;
  arguments.reserve(options.command.size() + 1);
  for (std::string& argument : options.command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());

  const int error = errno;
  std::cerr << "stiva: cannot run " << quote(options.command[0]) << ": " << std::strerror(error) << '\n';
  return error == ENOENT ? 127 : 126;  // as a shell does
}

}  // namespace stiva::profiler
