#!/usr/bin/env python3
"""Time everything around kernels: starting a program, HIP's calls, large copies, and two cores against one."""

import argparse
import os
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from programs import HERE, build_hip, output, time_emulator, time_peers


def best_run(program: Path, library: Path, **variables: str) -> tuple[float, float]:
    """The least milliseconds and the most resident megabytes of twenty runs."""
    environment = os.environ | {"LD_PRELOAD": str(library)} | variables
    times, sizes = [], []
    for _ in range(20):
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawn(program, [str(program)], environment), 0)
        times.append(1000 * (time.perf_counter() - start))
        sizes.append(usage.ru_maxrss / 1024)
        if status != 0:
            raise SystemExit(f"{program} ended with status {status}")
    return min(times), max(sizes)


def time_programs(library: Path, scratch: Path) -> None:
    one = build_hip(HERE / "many_kernels.hip", scratch, "-DCOUNT=1")
    print("start, launch and exit: {:.1f} ms, {:.0f} MB".format(*best_run(one, library)))
    many = build_hip(HERE / "many_kernels.hip", scratch, "-DCOUNT=2000")
    auto, off = (best_run(many, library, HIPEMU_JIT=jit)[0] for jit in ("auto", "off"))
    print(f"2,000 kernels once each: {auto:.1f} ms, {auto / off:.2f} times as long as with the JIT off")


def time_calls(library: Path, scratch: Path) -> None:
    lines = output(build_hip(HERE / "calls.hip", scratch), LD_PRELOAD=library).splitlines()
    times = {name: float(figure) for name, figure in (line.split("\t") for line in lines)}
    for name, microseconds in times.items():
        if name.endswith("device"):
            reference = "memcpy" if name.startswith("copy") else "memset"
            print(f"{name}, 512 MiB: {times[reference] / microseconds:.2f} times the speed of {reference}")
        elif not name.startswith("mem"):
            print(f"{name}: {microseconds:.2f} µs")


def time_against_peers(library: Path, scratch: Path) -> None:
    kernels, key = HERE / "kernels/empty.h", ("empty", "large")
    ours = time_emulator(kernels, scratch, library)[key].best
    for peer, rows in time_peers(kernels, scratch).items():
        print(f"an empty launch and its wait: {rows[key].best / ours:.1f} times as quick as on {peer}")


def time_cores(library: Path, scratch: Path) -> None:
    cores, runs = sorted(os.sched_getaffinity(0)), []
    for count in (1, 2):
        os.sched_setaffinity(0, cores[:count])
        runs.append(time_emulator(HERE / "kernels/classic.h", scratch, library))
    ratios = {name: one.best / runs[1][name, size].best for (name, size), one in runs[0].items() if size == "large"}
    each = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
    print(f"two cores against one: {geometric_mean(ratios.values()):.2f} ({each})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="hipemu's libamdhip64.so")
    library = parser.parse_args().library.resolve(strict=True)
    with tempfile.TemporaryDirectory() as folder:
        for measure in (time_programs, time_calls, time_against_peers, time_cores):
            measure(library, Path(folder))


if __name__ == "__main__":
    main()
