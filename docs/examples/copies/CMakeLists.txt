# SPDX-License-Identifier: Apache-2.0
stiva_add_example(copies copies.cpp)
