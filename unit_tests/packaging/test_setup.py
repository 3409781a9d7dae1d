# SPDX-License-Identifier: Apache-2.0
"""The set-up scripts on other people's machines: a copy of them, with stand-ins for the system's commands."""

import os
import pty
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"
# Nothing else is on the PATH, so no script can reach the real apt-get or sudo.
REAL_COMMANDS = "awk bash cat dirname env find getconf grep mkdir mktemp rm sed sort".split()

# Debian 12, with a compiler and none of the libraries, for a user who is not root.
STAND_INS = {
    "uname": "echo Linux",
    "id": "echo 1000",
    "sudo": "",
    "dpkg-query": 'case "$*" in *debian-archive-keyring | *g++) echo installed ;; esac',
    "apt-get": 'case "$*" in indextargets*) echo file:///mirror ;; *download*) exit 1 ;; esac',
    "apt-cache": "echo '  Candidate: 3.25.1-1'",
    "cmake": """case "$*" in --version) echo cmake version 3.25.1 ;;
                *) echo Could NOT find GTest >&2; exit 1 ;; esac""",
}
UBUNTU = {"dpkg-query": "", "apt-get": 'case "$*" in *Label*) ;; indextargets*) echo file:///ubuntu ;; esac'}
OLD_CMAKE = {"cmake": '[ "$1" = --version ] && echo cmake version 3.22.1'}
ROOT = {"id": "echo 0"}


class Setup(unittest.TestCase):
    def run_script(
        self, command: str, *machines: dict[str, str], absent: str = "", answer: str = "", **variables: str
    ) -> int:
        """Leaves what it printed in `output`, and its calls that would change the system in `changes`."""
        directory = Path(tempfile.mkdtemp(prefix="stiva test "))
        self.addCleanup(shutil.rmtree, directory)
        self.checkout, commands, log = directory / "stiva", directory / "bin", directory / "log"
        shutil.copytree(SCRIPTS, self.checkout / "scripts")
        commands.mkdir()
        log.touch()
        for name in REAL_COMMANDS:
            (commands / name).symlink_to(str(shutil.which(name)))
        stand_ins = STAND_INS.copy()
        for machine in machines:
            stand_ins |= machine
        for name in stand_ins.keys() - absent.split():
            (commands / name).write_text(f'#!/bin/sh\necho {name} "$*" >>"$LOG"\n{stand_ins[name]}\n')
            (commands / name).chmod(0o755)

        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, answer.encode())
        result = subprocess.run(
            f"scripts/{command}".split(),
            cwd=self.checkout,
            env={"PATH": str(commands), "LOG": str(log)} | variables,
            stdin=terminal if answer else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )
        self.output = result.stdout
        changing = ("sudo", "apt-get update", "apt-get install")
        self.changes = [call for call in log.read_text().splitlines() if call.startswith(changing)]
        return result.returncode

    def assert_only_advises(self, status: int, *words: str) -> None:
        self.assertNotEqual(status, 0)
        self.assertEqual(self.changes, [])
        self.assertEqual([path for path in (self.checkout / "build").rglob("*") if path.is_file()], [])
        self.assertNotIn("not found", self.output)
        for word in words:
            self.assertIn(word, self.output)

    def test_a_failed_configure_with_ones_own_kokkos_installs_nothing(self) -> None:
        for command in ("test.sh", "demo.sh", "test.sh cuda"):
            for user in (STAND_INS, ROOT):
                status = self.run_script(command, user, Kokkos_ROOT="/kokkos")
                self.assert_only_advises(status, "Could NOT find GTest", "scripts/setup.sh --tools")

    def test_no_sudo_without_agreement(self) -> None:
        for command in ("setup.sh --tools", "setup.sh", "test.sh", "lint.sh"):
            for answer in ("", "\n", "n\n"):
                with self.subTest(command=command, answer=answer):
                    status = self.run_script(command, answer=answer)
                    self.assert_only_advises(status, "apt-get install", "STIVA_SUDO=1")

    def test_no_sudo_to_fetch_apts_lists_either(self) -> None:
        self.assert_only_advises(self.run_script("setup.sh", {"apt-get": ""}), "apt-get update")

    def test_sudo_after_agreement(self) -> None:
        for answer, variable in (("y\n", "0"), ("", "1")):
            self.assertEqual(self.run_script("setup.sh --tools", answer=answer, STIVA_SUDO=variable), 0)
            self.assertRegex(self.changes[-1], "^sudo .*apt-get install .*libgtest-dev")

    def test_root_needs_no_sudo(self) -> None:
        self.assertEqual(self.run_script("setup.sh --tools", ROOT), 0)
        self.assertEqual([call.split()[:2] for call in self.changes][1:], [["apt-get", "install"]])

    def test_debian_goes_on_to_kokkos(self) -> None:
        self.run_script("setup.sh", ROOT)
        self.assertIn("apt cannot download libc6", self.output)  # the stand-in has no packages
        self.assertIn("file:///mirror unstable", (self.checkout / "build/deps/apt/sources.list").read_text())

    def test_tools_from_modules_are_not_missing(self) -> None:
        modules = {"g++": "", "ninja": "", "python3": "", "dpkg-query": ""}
        self.assertEqual(self.run_script("setup.sh --tools", ROOT, modules), 0)
        self.assertIn("libgtest-dev", self.changes[-1])
        self.assertNotRegex(self.changes[-1], r"g\+\+|cmake|ninja|python3")

    def test_ubuntu_with_no_kokkos(self) -> None:
        keyring = {"dpkg-query": STAND_INS["dpkg-query"]}
        for command in ("setup.sh", "test.sh", "demo.sh"):
            for machine in (UBUNTU, UBUNTU | keyring):
                self.assert_only_advises(self.run_script(command, machine, ROOT), "Kokkos_ROOT")

    def test_the_cmake_of_ubuntu_22_04(self) -> None:
        for command in ("setup.sh --tools", "test.sh", "test.sh own-kokkos"):
            status = self.run_script(command, UBUNTU, ROOT, OLD_CMAKE)
            self.assert_only_advises(status, "CMake 3.23", "3.22.1", "pip install cmake")
        in_apt = {"apt-cache": "echo '  Candidate: 3.22.1-1ubuntu1'"}
        status = self.run_script("setup.sh --tools", UBUNTU, ROOT, in_apt, absent="cmake")
        self.assert_only_advises(status, "CMake 3.23", "3.22.1")

    def test_a_system_without_apt(self) -> None:
        apt = "apt-get apt-cache dpkg-query"
        self.assert_only_advises(self.run_script("test.sh", absent=apt), "Kokkos_ROOT")
        self.assert_only_advises(self.run_script("setup.sh --tools", absent=apt), "no apt", "libgtest-dev")
        self.assert_only_advises(self.run_script("test.sh own-kokkos", absent=apt + " cmake"), "CMake 3.23")

    def test_help_prints_the_opening_comment_and_does_nothing_else(self) -> None:
        for script in ("setup.sh", "test.sh", "demo.sh", "compile_gpu.sh", "check_autopool.sh"):
            with self.subTest(script):
                self.assertEqual(self.run_script(f"{script} --help", ROOT), 0)
                self.assertIn(f"  scripts/{script} ", self.output)
                self.assertNotRegex(self.output, "SPDX|shellcheck")
                self.assertEqual(self.changes, [])

    def test_macos(self) -> None:
        macos = {"uname": "echo Darwin", "realpath": "echo realpath: illegal option -- m >&2; exit 1"}
        for command in ("setup.sh", "test.sh", "demo.sh", "test.sh own-kokkos"):
            status = self.run_script(command, macos, absent="apt-get apt-cache dpkg-query")
            self.assert_only_advises(status, "need Linux", "cmake -S")
