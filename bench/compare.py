#!/usr/bin/env python3
"""Time kernels on hipemu beside two CPU OpenCL compilers, in one run.

hipemu gets AMDGPU machine code, and the peers get the source. All results must agree. A ratio above 1 means that hipemu
is the faster. The peers come from conda-forge, through micromamba.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from chart import draw
from programs import HERE, Timings, time_emulator, time_peers

SETS = ["classic", "varied", "untuned"]


def report(title: str, ours: Timings, peers: dict[str, Timings]) -> None:
    print(f"{title + ', ms':24}{'first':>10}{'hipemu':>10}" + "".join(f"{peer:>10}" for peer in peers))
    for (name, size), timing in ours.items():
        theirs = "".join(f"{rows[name, size].best:10.3f}" for rows in peers.values())
        print(f"{name:18}{size:6}{timing.first:10.3f}{timing.best:10.3f}{theirs}")
        expected = peers["pocl"][name, size].digest
        if not math.isclose(timing.digest, expected, rel_tol=timing.tolerance):
            sys.exit(f"{name}: wrong result: digest {timing.digest}, expected {expected}")
    for size in ("large", "small"):
        for peer, rows in peers.items():
            ratios = {name: rows[name, own].best / timing.best for (name, own), timing in ours.items() if own == size}
            worst = min(ratios, key=ratios.__getitem__)
            mean = geometric_mean(ratios.values())
            print(f"{title}, {size}, against {peer}: {mean:.2f}; worst {ratios[worst]:.2f} ({worst})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="hipemu's libamdhip64.so")
    parser.add_argument("--arch", default="gfx90a")
    parser.add_argument("--set", choices=SETS, action="append", help="only these kernels")
    parser.add_argument("--chart", type=Path, help="draw the large runs against Intel's compiler, as SVG")
    args = parser.parse_args()
    if not args.library.is_file():
        sys.exit(f"no such library: {args.library}")

    ratios = {}
    for title in args.set or SETS:
        kernels = HERE / "kernels" / f"{title}.h"
        with tempfile.TemporaryDirectory() as folder:
            peers = time_peers(kernels, Path(folder))
            ours = time_emulator(kernels, Path(folder), args.library.resolve(), args.arch)
        report(title, ours, peers)
        ratios[title] = {key[0]: peers["intel"][key].best / own.best for key, own in ours.items() if key[1] == "large"}
    if args.chart:
        args.chart.write_text(draw(ratios))


if __name__ == "__main__":
    main()
