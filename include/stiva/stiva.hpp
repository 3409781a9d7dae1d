// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/errors.hpp>
