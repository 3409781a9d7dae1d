// SPDX-License-Identifier: Apache-2.0
// A program with temporaries and no Stiva. With arguments, it first loads that library, and calls that
// function of it.
#include <cstdlib>

#include <dlfcn.h>

#ifdef OWN_MALLOC
extern "C" void* __libc_malloc(std::size_t);  // NOLINT(bugprone-reserved-identifier)
extern "C" void* malloc(std::size_t bytes) noexcept { return __libc_malloc(bytes); }
#endif

int main(int argc, char** argv) {
  if (argc > 1) {
    void* const library = dlopen(argv[1], RTLD_NOW);
    if (library == nullptr) return 1;
    if (argc > 2) reinterpret_cast<int (*)(unsigned)>(dlsym(library, argv[2]))(0);
  }
  for (int step = 0; step < 10; ++step) {
    char* volatile const temporary = new char[1 << 20];
    delete[] temporary;
  }
}
