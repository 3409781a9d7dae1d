# SPDX-License-Identifier: Apache-2.0
"""Spack's recipe, with stand-ins for Spack and for the Kokkos that it has installed."""

import os
import re
import runpy
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from unittest import mock

RECIPE = Path(__file__).resolve().parents[2] / "scripts/spack/spack_repo/stiva/packages/stiva/package.py"
DIRECTIVES = "conflicts depends_on license requires run_after variant version when EnvironmentModifications"
SPACKS_WRAPPER = "/opt/compiler-wrapper/libexec/spack/clang/clang++"


class Recipe(unittest.TestCase):
    def setUp(self) -> None:
        self.spack = mock.MagicMock(__all__=DIRECTIVES.split())
        self.spack.CMakePackage = type("CMakePackage", (), {"define": staticmethod(lambda *pair: pair)})
        self.spack.CudaPackage = type("CudaPackage", (), {"cuda_arch_values": ()})
        self.spack.ROCmPackage = type("ROCmPackage", (), {"amdgpu_targets": ()})
        systems = [f"spack_repo.builtin.build_systems.{name}" for name in ("cmake", "cuda", "rocm")]
        with mock.patch.dict(sys.modules, dict.fromkeys(["spack", "spack.package", *systems], self.spack)):
            self.recipe = runpy.run_path(str(RECIPE))
        self.package = self.recipe["Stiva"]()

    def compilers(self, variants: str, recorded: str, kokkos_cxx: str, own_cxx: str) -> dict[str, str]:
        """What the recipe tells CMake, for a Kokkos whose package names the C++ compiler `recorded`."""
        with tempfile.TemporaryDirectory() as prefix:
            directory = Path(prefix, "lib64/cmake/Kokkos")
            directory.mkdir(parents=True)
            (directory / "KokkosConfigCommon.cmake").write_text(
                f'set(Kokkos_CXX_COMPILER_ID "Clang")\nset(Kokkos_CXX_COMPILER "{recorded}")\n'
            )
            kokkos = mock.MagicMock(prefix=prefix)
            kokkos.satisfies = lambda wanted: set(wanted.split()) <= set(variants.split())
            kokkos.package.compiler.cxx = kokkos_cxx
            others: dict[str, Any] = {
                "hip": mock.Mock(hipcc="/hip/bin/hipcc"),
                "llvm-amdgpu": mock.Mock(prefix="/llvm-amdgpu"),
            }
            self.package.spec = others | {"kokkos": kokkos}
            self.package.compiler = mock.Mock(cxx=own_cxx)
            return {name: value for name, value in self.package.kokkos_arguments() if "COMPILER" in name}

    def test_the_version_is_the_projects_and_names_the_sources(self) -> None:
        (version,) = self.spack.version.call_args.args
        self.assertRegex(version, re.escape(os.environ["STIVA_TEST_VERSION"]) + r"\.src[0-9a-f]{12}$")

        def digest_with(text: str) -> str:
            with tempfile.TemporaryDirectory() as checkout:
                Path(checkout, "src").mkdir()
                Path(checkout, "src/a.cpp").write_text(text)
                return str(self.recipe["source_digest"](Path(checkout)))

        self.assertEqual(digest_with("int a;"), digest_with("int a;"))
        self.assertNotEqual(digest_with("int a;"), digest_with("int b;"))

    def test_rocm_takes_the_compiler_that_built_kokkos(self) -> None:
        for variants, recorded, kokkos_cxx, own_cxx, expected in (
            ("+rocm %cxx=gcc", "/hip/bin/hipcc", "g++", "g++", "/hip/bin/hipcc"),
            ("+rocm %cxx=clang", "/hip/bin/hipcc", "clang++", "clang++", "/hip/bin/hipcc"),
            ("+rocm %cxx=clang", SPACKS_WRAPPER, "clang++", "clang++", None),
            ("+rocm %cxx=rocmcc", SPACKS_WRAPPER, "amdclang++", "g++", "amdclang++"),
            ("+rocm", "/external/bin/CC", "", "g++", "/external/bin/CC"),
        ):
            with self.subTest(variants=variants, recorded=recorded):
                self.assertEqual(
                    self.compilers(variants, recorded, kokkos_cxx, own_cxx),
                    {"CMAKE_CXX_COMPILER": expected} if expected else {},
                )

    def test_a_language_of_cmake_takes_it_too(self) -> None:
        for variants, cxx, expected in (
            ("+rocm %cxx=gcc", "g++", {"CMAKE_HIP_COMPILER": "/llvm-amdgpu/bin/amdclang++"}),
            ("+rocm %cxx=clang", "clang++", {"CMAKE_HIP_COMPILER": "clang++"}),
            ("+rocm %cxx=rocmcc", "amdclang++", {"CMAKE_HIP_COMPILER": "/llvm-amdgpu/bin/amdclang++"}),
            ("+cuda %cxx=clang", "clang++", {"CMAKE_CUDA_COMPILER": "clang++"}),
            ("+cuda %cxx=gcc", "g++", {}),
        ):
            with self.subTest(variants):
                compilers = self.compilers(variants + " +cmake_lang", SPACKS_WRAPPER, cxx, cxx)
                self.assertEqual(compilers, expected)
