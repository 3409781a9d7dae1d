# SPDX-License-Identifier: Apache-2.0
"""Spack's recipe for Stiva. It builds the checkout that it lies in."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import List

# Before Spack 1.0 these classes come from spack.package.
with suppress(ImportError):
    from spack_repo.builtin.build_systems.cmake import CMakePackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
    from spack_repo.builtin.build_systems.rocm import ROCmPackage

from spack.package import *

CHECKOUT = (Path(__file__).resolve().parent / "../../../../../..").resolve()


def source_digest(checkout: Path) -> str:
    """Of all that is built or installed, as it is on disk. Spack's hash does not cover a checkout."""
    files = [path for part in ("include", "src", "scripts/cmake") for path in (checkout / part).rglob("*")]
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, [*files, checkout / "CMakeLists.txt"])):
        digest.update(bytes(path.relative_to(checkout)) + b"\0" + path.read_bytes() + b"\0")
    return digest.hexdigest()[:12]


class Stiva(CMakePackage, CudaPackage, ROCmPackage):
    """Scratch pool, buffers, checked copies and tuned reductions for Kokkos."""

    has_code = False  # nothing to fetch
    test_requires_compiler = True

    license("Apache-2.0")

    version(f"0.2.0.src{source_digest(CHECKOUT)}")

    variant("openmp", default=False, description="Use a Kokkos with the OpenMP back end")
    variant("mpi", default=False, description="Provide Stiva::mpi")
    variant("kernels", default=False, description="Provide Stiva::kokkos_kernels")
    variant("profiler", default=True, description="Build the profiler: stiva run, report and check")
    variant("shared", default=True, description="Build shared libraries")

    depends_on("cxx", type="build")
    depends_on("cmake@3.23:", type=("build", "test"))
    depends_on("cmake@3.25.2:", type=("build", "test"), when="+cuda ^kokkos+cmake_lang")

    depends_on("kokkos@4.5:")
    depends_on("kokkos+openmp", when="+openmp")
    depends_on("kokkos+shared", when="+shared")
    depends_on("kokkos+cuda", when="+cuda")
    depends_on("kokkos+rocm", when="+rocm")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    for arch in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos amdgpu_target={arch}", when=f"+rocm amdgpu_target={arch}")
    depends_on("cuda@12.2:", when="+cuda")
    # Kokkos' defaults do not build for CUDA with g++. These are preferences, as the last choice always holds:
    # a rule for one compiler would make the solver change compilers, and would shut out some externals.
    requires("^kokkos+wrapper", "^kokkos", policy="any_of", when="+cuda")
    requires("^kokkos cxxstd=20", "^kokkos", policy="any_of", when="+cuda")
    depends_on("hip@6:", when="+rocm")

    depends_on("mpi", when="+mpi")
    depends_on("kokkos-kernels", when="+kernels")
    with when("+profiler"):
        depends_on("cli11@2:", type="build")
        depends_on("elfutils")
        depends_on("fmt@8:", type="build")
        depends_on("nlohmann-json@3.10:", type="build")

    conflicts("+cuda", when="+rocm", msg="Kokkos has one GPU back end at a time")
    conflicts("+cuda cuda_arch=none", msg="name the GPU, such as cuda_arch=90")
    conflicts("+rocm amdgpu_target=none", msg="name the GPU, such as amdgpu_target=gfx90a")
    conflicts("+profiler", when="platform=darwin", msg="the profiler needs Linux")

    @property
    def root_cmakelists_dir(self) -> str:
        """The checkout that `spack develop` names, or else the one around this file."""
        if "dev_path" in self.spec.variants:
            return str(self.stage.source_path)
        if not (CHECKOUT / "include" / "stiva").is_dir():
            raise InstallError(
                "Stiva's recipe was copied out of its checkout; add scripts/spack/spack_repo/stiva"
            )
        return str(CHECKOUT)

    def hip_compiler(self) -> str:
        """The C++ compiler that Kokkos' package names. Spack's releases differ in when they choose hipcc."""
        kokkos = self.spec["kokkos"]
        for config in Path(kokkos.prefix).glob("lib*/cmake/Kokkos/KokkosConfigCommon.cmake"):
            for compiler in re.findall(r'Kokkos_CXX_COMPILER "(.+)"', config.read_text()):
                is_spacks_wrapper = "/libexec/spack/" in compiler
                return kokkos.package.compiler.cxx if is_spacks_wrapper else compiler
        return self.spec["hip"].hipcc

    def kokkos_arguments(self) -> List[str]:
        """What Stiva, and a project that uses it, need for this Kokkos."""
        kokkos = self.spec["kokkos"]
        arguments = [self.define("Kokkos_ROOT", kokkos.prefix)]
        if kokkos.satisfies("+cmake_lang"):
            language = "HIP" if kokkos.satisfies("+rocm") else "CUDA"
            if kokkos.satisfies("%cxx=clang"):
                arguments.append(self.define(f"CMAKE_{language}_COMPILER", kokkos.package.compiler.cxx))
            elif language == "HIP":
                amdclang = f"{self.spec['llvm-amdgpu'].prefix}/bin/amdclang++"
                arguments.append(self.define("CMAKE_HIP_COMPILER", amdclang))
        elif kokkos.satisfies("+rocm"):
            if self.hip_compiler() != self.compiler.cxx:  # or else Spack's wrapper calls it
                arguments.append(self.define("CMAKE_CXX_COMPILER", self.hip_compiler()))
        elif kokkos.satisfies("+wrapper"):
            # An external Kokkos has no kokkos-nvcc-wrapper among its dependencies.
            arguments.append(self.define("CMAKE_CXX_COMPILER", kokkos.prefix.bin.nvcc_wrapper))
        return arguments

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        if self.spec.satisfies("+cuda"):
            env.prepend_path("PATH", self.spec["cuda"].prefix.bin)
            env.set("NVCC_WRAPPER_DEFAULT_COMPILER", self.compiler.cxx)

    def cmake_args(self) -> List[str]:
        return [
            *self.kokkos_arguments(),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("STIVA_ENABLE_MPI", "mpi"),
            self.define_from_variant("STIVA_ENABLE_KOKKOS_KERNELS", "kernels"),
            self.define_from_variant("STIVA_ENABLE_PROFILER", "profiler"),
        ]

    @run_after("install")
    def keep_consumer(self) -> None:
        sources = Path(self.root_cmakelists_dir, "unit_tests", "packaging", "consumer")
        install_tree(str(sources), join_path(install_test_root(self), "consumer"))

    def test_consumer(self) -> None:
        """build and run a project that uses each installed component"""
        components = {"+mpi": "MPI", "+kernels": "KokkosKernels", "+profiler": "Profiler"}
        needs = ["Core", *(name for variant, name in components.items() if self.spec.satisfies(variant))]

        # No compiler wrapper adds the spec's compiler and flags to a test.
        flags = self.spec.compiler_flags
        env = EnvironmentModifications()
        env.set("CXX", self.compiler.cxx)
        env.set("CXXFLAGS", " ".join([*flags["cppflags"], *flags["cxxflags"]]))
        env.set("LDFLAGS", " ".join([*flags["ldflags"], *flags["ldlibs"]]))
        self.setup_build_environment(env)
        env.apply_modifications()

        tools = self.spec["cmake"].prefix.bin
        Executable(tools.cmake)(
            f"-S{join_path(self.test_suite.current_test_cache_dir, 'consumer')}",
            "-Bconsumer",
            self.define("Stiva_ROOT", self.prefix),
            self.define("NEEDS", needs),
            self.define("WANTS", "Autopool"),
            *self.kokkos_arguments(),
        )
        Executable(tools.cmake)("--build", "consumer")
        Executable(tools.ctest)("--test-dir", "consumer", "--output-on-failure", "--no-tests=error")
