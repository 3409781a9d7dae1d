# SPDX-License-Identifier: Apache-2.0
stiva_add_benchmark(team_scratch team_scratch.cpp)
