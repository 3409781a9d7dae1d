// SPDX-License-Identifier: Apache-2.0
// The short names that a report gives to functions.
#include <string>

#include <gtest/gtest.h>

#include "profiler/symbols/names.hpp"

namespace stiva::test {
namespace {

using profiler::short_function_name;

TEST(FunctionNames, LoseTheirTypesAndArguments) {
  EXPECT_EQ(short_function_name("void ns::Solver<int>::step<3>(double) const [clone .cold]"),
            "ns::Solver::step");
  EXPECT_EQ(short_function_name("(anonymous namespace)::solve(std::vector<int> const&)"), "solve");
}

TEST(FunctionNames, KeepAnOperatorWhole) {
  for (const std::string symbol :
       {"==", "-", "-=", "<=", ">=", "<=>", ">", ">>", ">>=", "<<=", "->", "()", "[]"}) {
    EXPECT_EQ(short_function_name("ns::operator" + symbol + "(int, int)"), "ns::operator" + symbol);
    EXPECT_EQ(short_function_name("bool ns::operator" + symbol + "<int>(int, int)"), "ns::operator" + symbol);
  }
  EXPECT_EQ(short_function_name("bool ns::operator< <int>(int, int)"), "ns::operator<");
  EXPECT_EQ(short_function_name("operator new(unsigned long)"), "operator new");
}

}  // namespace
}  // namespace stiva::test
