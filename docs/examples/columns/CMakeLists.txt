# SPDX-License-Identifier: Apache-2.0
stiva_add_example(columns columns.cpp)
