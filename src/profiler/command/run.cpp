// SPDX-License-Identifier: Apache-2.0
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <stdexcept>

#include <unistd.h>

#include <stiva/detail/support/text.hpp>

#include "build_facts.hpp"
#include "profiler/command/commands.hpp"
#include "profiler/command/launch.hpp"
#include "profiler/format/environment.hpp"

namespace stiva::profiler {
namespace {

namespace fs = std::filesystem;
using detail::quote;

std::string find_plugin() {
  std::string path = find_companion(plugin_file, "the plug-in");
  if (path.find(';') != std::string::npos)
    throw std::runtime_error("Kokkos cannot load " + quote(path) + ", because the path has a semicolon");
  return path;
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
  require_program(options.command, "run", "stiva run [-o FILE] [--autopool] -- ./app ARGS");
  if (options.output.empty() || options.output.ends_with('/'))
    throw std::invalid_argument("-o needs the name of a file, not " + quote(options.output));
  set_tool(find_plugin());
  setenv(output_variable, fs::absolute(options.output).c_str(), 1);
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  setenv(run_variable, (std::to_string(now) + '-' + std::to_string(getpid())).c_str(), 1);
  preload_autopool(options.command[0], options.autopool ? Interception::Cache : Interception::Watch);
  return become(std::move(options.command));
}

}  // namespace stiva::profiler
