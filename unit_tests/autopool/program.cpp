// SPDX-License-Identifier: Apache-2.0
// A program with temporaries and no Stiva. With an argument, it first loads that library.
#include <cstdlib>

#include <dlfcn.h>

#ifdef OWN_MALLOC
extern "C" void* __libc_malloc(std::size_t);  // NOLINT(bugprone-reserved-identifier)
extern "C" void* malloc(std::size_t bytes) noexcept { return __libc_malloc(bytes); }
#endif

int main(int argc, char** argv) {
  if (argc > 1 && dlopen(argv[1], RTLD_NOW) == nullptr) return 1;
  for (int step = 0; step < 10; ++step) {
    char* volatile const temporary = new char[1 << 20];
    delete[] temporary;
  }
}
