// SPDX-License-Identifier: Apache-2.0
#pragma once

namespace stiva::autopool {

/// How a process came to load the library.
enum class Origin {
  Command,     ///< the stiva command became it
  Descendant,  ///< of such a process
  Linked,      ///< or preloaded by hand
  Forked,
};

/// At the end of a process: the figures if STIVA_REPORT asks for them, and why little was cached if so.
void report(Origin origin);

}  // namespace stiva::autopool
