// SPDX-License-Identifier: Apache-2.0

// Every rank runs every test, so none may leave one early.

#include <cstddef>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <stiva/detail/support/text.hpp>
#include <stiva/mpi.hpp>
#include <stiva/scratch.hpp>
#include <stiva/team_scratch.hpp>
#include <stiva/usage.hpp>

#include "exact/inputs.hpp"
#include "support/backends.hpp"
#include "support/random.hpp"
#include "support/views.hpp"

namespace {
int allreduce_calls = 0;
}

// MPI's profiling interface lets a program stand in front of any call.
extern "C" int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm) {
  ++allreduce_calls;
  return PMPI_Allreduce(from, to, count, type, op, comm);
}

namespace stiva::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

int rank = 0;
int ranks = 1;

STIVA_BACKEND_SUITE(Mpi);

/// This rank's part of [0, size), cut at random places. Now and then a rank gets nothing.
std::pair<std::size_t, std::size_t> own_part(std::size_t size, Random& random) {
  std::vector<std::size_t> cuts{0, size};
  for (int cut = 1; cut < ranks; ++cut)
    cuts.push_back(random() % 4 == 0 ? cuts[random() % 2] : random() % (size + 1));
  std::ranges::sort(cuts);
  return {cuts[rank], cuts[rank + 1]};
}

template <class Exec, class T>
void check_against_one_rank() {
  const Exec exec;
  Random random(11);
  for (const int size : {0, 2, 3, 40, 1000, 40'000}) {
    for (const Input<T>& input : InputMaker<T>(size).make(size)) {
      const auto x = view_of<Exec>(input.x), y = view_of<Exec>(input.y);
      const auto part = own_part(x.size(), random);
      const auto own_x = Kokkos::subview(x, part), own_y = Kokkos::subview(y, part);
      EXPECT_EQ(bits_of(mpi::exact_sum(exec, own_x, MPI_COMM_WORLD)), bits_of(exact_sum(exec, x)))
          << input.name;
      EXPECT_EQ(bits_of(mpi::exact_dot(exec, own_x, own_y, MPI_COMM_WORLD)), bits_of(exact_dot(exec, x, y)))
          << input.name;
    }
  }
}

TYPED_TEST(Mpi, GivesTheBitsOfOneRankHoweverTheDataIsCut) {
  check_against_one_rank<TypeParam, double>();
  check_against_one_rank<TypeParam, float>();
}

TYPED_TEST(Mpi, TakesOneAllreduceAndRanksThatNeverAllocated) {
  Kokkos::View<double*, typename TypeParam::memory_space> x;
  if (rank == ranks - 1) x = view_of<TypeParam>(std::vector{1e16, 1.0, -1e16});
  allreduce_calls = 0;
  EXPECT_EQ(mpi::exact_sum(TypeParam(), x, MPI_COMM_WORLD), 1);
  EXPECT_EQ(mpi::exact_dot(TypeParam(), x, x, MPI_COMM_WORLD), 2e32);
  EXPECT_EQ(allreduce_calls, 2);
}

TYPED_TEST(Mpi, ThrowsOnEveryRankWhenOneHasBadArguments) {
  const bool is_at_fault = rank == ranks - 1;
  const Kokkos::View<double*, typename TypeParam::memory_space> x("x", 3), y("y", is_at_fault ? 4 : 3);
  const auto dot = [&] { mpi::exact_dot(TypeParam(), x, y, MPI_COMM_WORLD); };
  if (is_at_fault) {
    EXPECT_THAT(dot, throws<std::invalid_argument>("\"x\"", "\"y\""));
  } else {
    EXPECT_THAT(dot,
                throws<std::runtime_error>("stiva::mpi::exact_dot", "rank " + std::to_string(ranks - 1)));
  }
  EXPECT_EQ(mpi::exact_sum(TypeParam(), x, MPI_COMM_WORLD), 0);
}

TEST(Allreduce, JoinsAccumulatorsThatStayUsable) {
  ExactAccumulator own;
  own += rank == 0 ? 1e300 : 0;
  own -= rank == ranks - 1 ? 1e300 : 0;
  own -= rank + 1;
  ExactAccumulator all = mpi::allreduce(own, MPI_COMM_WORLD);
  all += all;
  EXPECT_EQ(all.value(), -ranks * (ranks + 1));
}

TEST(Allreduce, KeepsToItsCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
  EXPECT_EQ(mpi::allreduce(ExactAccumulator() += 1, half).value(), (ranks + 1 - rank % 2) / 2);
  if (ranks > 1) {
    MPI_Comm between = MPI_COMM_NULL;
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &between);
    EXPECT_THAT([&] { mpi::allreduce({}, between); }, throws<std::invalid_argument>("intercommunicator"));
    MPI_Comm_free(&between);
  }
  MPI_Comm_free(&half);
  EXPECT_THAT([&] { mpi::allreduce({}, half); }, throws<std::invalid_argument>("MPI_COMM_NULL"));
}

std::string report_after_taking(const std::vector<std::pair<std::string, std::size_t>>& loans) {
  reset_peak();
  {
    ScratchLock scratch{HostExec()};
    for (const auto& [label, bytes] : loans) std::ignore = scratch.view<char*>(label, bytes);
  }
  std::ostringstream report;
  mpi::report_peak_usage(MPI_COMM_WORLD, report << std::hex);
  return report.str();
}

void take_in_a_team(int bytes) {
  const TeamScratch space(HostExec(), "team \"work\"", 1000);
  using Teams = Kokkos::TeamPolicy<HostExec>;
  Kokkos::parallel_for(space.policy(Teams(1, 1)), [=](const Teams::member_type& team) {
    std::ignore = TeamLock(space, team).view<char*>(bytes);
  });
}

TEST(PeakReport, GivesTheTeamScratchToAskFor) {
  take_in_a_team(100 + rank);
  const std::string report = report_after_taking({});
  const std::string most = std::to_string(99 + ranks);
  if (rank == 0) {
    EXPECT_THAT(report, ContainsRegex("work[^\n]* 100 B [^\n]* " + most + " B +" + std::to_string(ranks - 1) +
                                      " +" + most + "\n"));
  }
}

TEST(PeakReport, GivesMinimumMeanMaximumAndItsRank) {
  constexpr std::size_t mib = 1 << 20;
  const std::string odd_label = "odd \"one\" \\ \n\x1b[2J";
  const int odd_rank = ranks / 2;
  const std::string report = rank == odd_rank ? report_after_taking({{"u", rank * mib}, {odd_label, mib}})
                                              : report_after_taking({{"u", (rank + 1) * mib}});
  if (rank != 0) {
    EXPECT_EQ(report, "");
    return;
  }
  const char* const means[] = {"1.00", "1.50", "2.00", "2.50"};
  const std::string maximum = std::to_string(ranks) + ".00 MiB +" + std::to_string(ranks - 1);
  if (ranks <= 4) {
    EXPECT_THAT(report, ContainsRegex("peak +1.00 MiB +" + std::string(means[ranks - 1]) + " MiB +" +
                                      maximum + "\n"));
  }
  EXPECT_THAT(report, HasSubstr(detail::quote(odd_label)));
  EXPECT_THAT(report, ContainsRegex("2J\" [^\n]* 1.00 MiB +" + std::to_string(odd_rank) + "\n"));
  EXPECT_THAT(report, testing::Not(HasSubstr("\x1b")));
  EXPECT_THAT(report, HasSubstr("STIVA_RESERVE=Host="));
}

TEST(PeakReport, CountsARankThatTookNothingAsZero) {
  const std::string report = rank == 0 ? report_after_taking({{"", 960}}) : report_after_taking({});
  if (rank != 0) return;
  const std::string minimum = ranks == 1 ? "960" : " 0";
  EXPECT_THAT(report,
              ContainsRegex("\"\" +" + minimum + " B +" + std::to_string(960 / ranks) + " B +960 B +0\n"));
}

bool is_refused_outside_mpi() {
  return testing::Matches(throws<MisuseError>("stiva::mpi::allreduce", "MPI_"))(
      [] { mpi::allreduce({}, MPI_COMM_WORLD); });
}

}  // namespace
}  // namespace stiva::test

int main(int argc, char** argv) {
  using namespace stiva::test;
  testing::InitGoogleMock(&argc, argv);
  bool passed = is_refused_outside_mpi();
  int thread_support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    passed &= RUN_ALL_TESTS() == 0;
  }
  MPI_Finalize();
  return passed && is_refused_outside_mpi() ? EXIT_SUCCESS : EXIT_FAILURE;
}
