# SPDX-License-Identifier: Apache-2.0
target_sources(stiva PRIVATE grid.cpp mailbox.cpp obstacle.cpp teams.cpp)
