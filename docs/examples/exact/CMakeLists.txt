# SPDX-License-Identifier: Apache-2.0
stiva_add_example(exact_sums exact_sums.cpp)
