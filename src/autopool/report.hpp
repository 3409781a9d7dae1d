// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace stiva::autopool {

/// How a process came to load the library.
enum class Origin {
  Command,     ///< started by the stiva command
  Descendant,  ///< started by such a process
  Linked,      ///< linked with it, or preloaded by hand
  Forked,      ///< a forked child that has not called exec
};

/// At the end of a process: the figures if STIVA_REPORT asks for them, and why little was cached if so.
void report(Origin origin);

}  // namespace stiva::autopool
