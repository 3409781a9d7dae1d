# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE fallback.cpp faults.cpp grid.cpp mailbox.cpp team_stack.cpp teams.cpp tools.cpp)
