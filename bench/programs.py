"""Builds and runs the programs that time kernels."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "tools"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PEERS = {"pocl": "pocl-cpu=7.1", "intel": "intel-opencl-rt"}


class Timing(NamedTuple):
    first: float
    best: float
    digest: float
    tolerance: float


Timings = dict[tuple[str, str], Timing]


def output(*command: object, **variables: object) -> str:
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    words = [str(word) for word in command]
    return subprocess.run(words, env=environment, check=True, text=True, stdout=subprocess.PIPE).stdout


def timings(program: Path, **variables: object) -> Timings:
    rows = (line.split() for line in output(program, **variables).splitlines())
    return {(name, size): Timing(*map(float, figures)) for name, size, *figures in rows}


def time_peers(kernels: Path, scratch: Path) -> dict[str, Timings]:
    output(TOOLS / "install-packages", "build-essential", "ocl-icd-opencl-dev")
    source = kernels.read_text()
    (scratch / "workloads.h").write_text(source[source.index("#define WORKLOADS") :])
    flags = ["-O2", "-std=c++17", f"-I{scratch}", f'-DKERNELS="{kernels}"', f'-DDIALECT="{HERE}/dialect.h"']
    output("g++", *flags, HERE / "opencl_driver.cc", "-o", scratch / "opencl", "-lOpenCL")
    results = {}
    for peer, package in PEERS.items():
        prefix = CACHE / f"opencl-{peer}"
        if not prefix.exists():
            output("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge", package)
        vendors, library = prefix / "etc/OpenCL/vendors", prefix / "lib/libstdc++.so.6"
        results[peer] = timings(scratch / "opencl", OCL_ICD_VENDORS=vendors, LD_PRELOAD=library)
    return results


def build_hip(source: Path, scratch: Path, *flags: str, arch: str = "gfx90a") -> Path:
    hipcc = Path(output(TOOLS / "hip-toolchain").strip()) / "bin/hipcc"
    output(hipcc, f"--offload-arch={arch}", *flags, "-x", "hip", source, "-o", scratch / "hip")
    return scratch / "hip"


def time_emulator(kernels: Path, scratch: Path, library: Path, arch: str = "gfx90a") -> Timings:
    program = build_hip(HERE / "hip_driver.hip", scratch, f'-DKERNELS="{kernels}"', arch=arch)
    # An empty cache makes the first launch a true first.
    return timings(program, LD_PRELOAD=library, XDG_CACHE_HOME=scratch)
