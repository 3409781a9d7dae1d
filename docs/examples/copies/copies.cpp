// SPDX-License-Identifier: Apache-2.0
// Sets a field on the host, fills its ghost rows, and looks at the result.
#include <cstdio>
#include <stdexcept>

#include <stiva/stiva.hpp>

namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Field = Kokkos::View<double**>;
using HostRow = Kokkos::View<float*, Kokkos::HostSpace>;

void initialize(const Exec& exec, const Field& u) {
  const auto writer = stiva::write_on_host(exec, Kokkos::WithoutInitializing, u);
  const auto values = writer.view();
  for (int i = 0; i < u.extent_int(0); ++i)
    for (int j = 0; j < u.extent_int(1); ++j) values(i, j) = 10 * i + j;
}  // copied back here

void reflect_and_fetch(const Exec& exec, const Field& u, const HostRow& face) {
  const auto row = [&](int i) { return Kokkos::subview(u, i, Kokkos::ALL); };
  stiva::deep_copy(exec, row(0), row(1));         // queued on exec
  stiva::deep_copy_and_wait(exec, face, row(0));  // strided doubles on the GPU to floats on the host
}

stiva::CopyBatch<Exec> periodic_boundary(const Exec& exec, const Field& u) {
  const auto row = [&](int i) { return Kokkos::subview(u, i, Kokkos::ALL); };
  const int last = u.extent_int(0) - 1;
  stiva::CopyBatch batch(exec);
  batch.add(row(0), row(last - 1));
  batch.add(row(last), row(1));
  return batch;  // call run() on it in each step
}

double sum_of_first_row(const Exec& exec, const Field& u) {
  const auto reader = stiva::read_on_host(exec, Kokkos::subview(u, 0, Kokkos::ALL));
  double sum = 0;
  for (int j = 0; j < u.extent_int(1); ++j) sum += reader.view()(j);
  return sum;
}

bool refuses_a_short_halo(const Exec& exec, const HostRow& face) {
  try {
    stiva::deep_copy(exec, Kokkos::View<float*>("halo", face.size() - 1), face);
  } catch (const std::invalid_argument& error) {
    std::puts(error.what());
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  constexpr int n = 8;
  const Field u("u", n, n);
  const HostRow face("face", n);

  initialize(exec, u);
  reflect_and_fetch(exec, u, face);
  const auto boundary = periodic_boundary(exec, u);
  boundary.run();
  const double corner = stiva::read(exec, u, 0, n - 1);
  const double sum = sum_of_first_row(exec, u);

  std::printf("face(3) = %g, corner = %g, sum = %g\n", face(3), corner, sum);
  return refuses_a_short_halo(exec, face) && face(3) == 13 && corner == 67 && sum == 508 ? 0 : 1;
}
