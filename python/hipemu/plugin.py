"""Runs pytest on emulated GPUs, and fails the test that caused a finding."""

import ctypes
import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Generator
from pathlib import Path

import pytest

# Set in the process that `hipemu run` has started.
IS_STARTED = "PYTEST_UNDER_HIPEMU"
READ_SO_FAR = pytest.StashKey[int]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hipemu", "HIP without a GPU. Any of these options starts it")
    group.addoption("--hipemu", action="store_true", help="run on an emulated GPU")
    group.addoption("--hipemu-device", action="append", metavar="NAME", help="a GPU to emulate. Repeat it for several")
    group.addoption("--hipemu-check", action="append", metavar="LIST", help="bugs to look for, such as all")
    group.addoption("--hipemu-require-kernels", action="store_true", help="fail a run that launched no kernel")
    group.addoption("--hipemu-options", metavar="FLAGS", help="further flags of `hipemu run`")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """Starts again under `hipemu run`, before output is captured and before anything can load AMD's runtime."""
    given = early_config.known_args_namespace
    flags = [f"--device={device}" for device in given.hipemu_device or []]
    flags += [f"--check={check}" for check in given.hipemu_check or []]
    flags += ["--require-kernels"] if given.hipemu_require_kernels else []
    flags += shlex.split(given.hipemu_options or "")
    if (given.hipemu or flags) and IS_STARTED not in os.environ:
        command = shutil.which("hipemu", path=sysconfig.get_path("scripts")) or shutil.which("hipemu")
        if command is None:
            raise pytest.UsageError("the hipemu command is not on the PATH")
        words = [command, "run", *flags, "--", sys.executable, *sys.orig_argv[1:]]
        os.execve(command, words, {**os.environ, IS_STARTED: "1"})
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    # Each worker of pytest-xdist gets a journal of its own, and hands it on when it ends.
    if "HIPEMU_JOURNAL" in os.environ and "PYTEST_XDIST_WORKER" in os.environ:
        shared = Path(os.environ["HIPEMU_JOURNAL"])
        own = shared.with_name(f"{shared.name}-{os.getpid()}")
        own.touch(mode=0o600, exist_ok=False)
        os.environ["HIPEMU_JOURNAL"] = str(own)

        def hand_on() -> None:
            with shared.open("ab") as journal:
                journal.write(own.read_bytes())
            os.environ["HIPEMU_JOURNAL"] = str(shared)
            own.unlink()

        config.add_cleanup(hand_on)


def runtime() -> ctypes.CDLL:
    process = ctypes.CDLL(None)
    if not hasattr(process, "hipemuEndTest"):
        raise pytest.UsageError("hipemu_device needs the emulator: pass --hipemu")
    return process


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "hipemu_device" in metafunc.fixturenames:
        count = ctypes.c_int()
        if runtime().hipGetDeviceCount(ctypes.byref(count)) != 0:
            raise pytest.UsageError("no emulated device is visible")
        metafunc.parametrize("hipemu_device", range(count.value), indirect=True, ids="device{}".format)


@pytest.fixture
def hipemu_device(request: pytest.FixtureRequest) -> Generator[int]:
    """Runs the test once for each emulated device, which is then current. It gives the device's number."""
    runtime().hipSetDevice(request.param)
    yield request.param
    runtime().hipSetDevice(0)


def take_findings(config: pytest.Config) -> list[str]:
    """The first line of each finding since the last call, in this process and its children."""
    if "HIPEMU_JOURNAL" not in os.environ:
        return []
    runtime().hipemuEndTest()
    with open(os.environ["HIPEMU_JOURNAL"], "rb") as journal:
        journal.seek(config.stash.get(READ_SO_FAR, 0))
        entries = [line.decode().rstrip("\n").partition("\t") for line in journal]
        config.stash[READ_SO_FAR] = journal.tell()
    return [text for kind, _, text in entries if kind == "Finding"]


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    """As the innermost wrapper it waits for the test's kernels while their reports are still captured."""
    try:
        yield
    finally:
        if findings := take_findings(item.config):
            pytest.fail("\n".join(["hipemu found:", *findings]), pytrace=False)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
