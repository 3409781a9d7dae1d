// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/buffer.hpp>
#include <stiva/errors.hpp>
#include <stiva/scratch.hpp>
#include <stiva/usage.hpp>
