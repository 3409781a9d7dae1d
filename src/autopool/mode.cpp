// SPDX-License-Identifier: Apache-2.0
#include "autopool/mode.hpp"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <unistd.h>

#include "autopool/symbols.hpp"
#include "support/autopool_variables.hpp"
#include "support/immortal.hpp"

namespace stiva::autopool {
namespace {

Mode read_mode() {
  const bool caches_by_default = std::getenv(watch_variable) == nullptr || is_linked();
  if (!caches_by_default && std::getenv(switch_variable) == nullptr) return {};
  try {
    const detail::AutopoolSettings settings = detail::parse_autopool_settings(std::getenv);
    return {settings.is_on.value_or(caches_by_default), settings.report, settings.check, settings.idle};
  } catch (const std::invalid_argument& error) {
    std::fprintf(stderr, "%s\n", error.what());
    _exit(2);
  }
}

}  // namespace

const Mode& mode() {
  static const detail::Immortal<Mode> from_environment(read_mode());
  return *from_environment;
}

void say(std::string_view text) {
  // Not through stderr, which the program may have closed.
  const std::string line = "stiva: autopool " + std::string(text) + '\n';
  [[maybe_unused]] const auto written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace stiva::autopool
