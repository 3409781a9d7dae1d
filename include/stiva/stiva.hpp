// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <stiva/version.hpp>

#include <stiva/buffer.hpp>
#include <stiva/copy_batch.hpp>
#include <stiva/deep_copy.hpp>
#include <stiva/device.hpp>
#include <stiva/errors.hpp>
#include <stiva/exact.hpp>
#include <stiva/host_access.hpp>
#include <stiva/parallel_scan.hpp>
#include <stiva/pooled_view.hpp>
#include <stiva/reduce.hpp>
#include <stiva/scatter.hpp>
#include <stiva/scratch.hpp>
#include <stiva/team_scratch.hpp>
#include <stiva/usage.hpp>
