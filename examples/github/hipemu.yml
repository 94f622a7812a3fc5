# Copy this to .github/workflows in a project with CMake tests, and set the repository variable HIPEMU_WHEEL to the
# address of a wheel from tools/release.
name: HIP tests
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  test:
    runs-on: ubuntu-24.04
    container: rocm/dev-ubuntu-24.04:6.4
    strategy:
      matrix:
        device: [mi300x, gfx1100]
    env:
      HIPEMU_DEVICES: ${{ matrix.device }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install cmake "$WHEEL"
        env:
          WHEEL: ${{ vars.HIPEMU_WHEEL }}
      - run: hipemu run -- sh -c 'cmake -B build -DCMAKE_CXX_COMPILER=hipcc && cmake --build build'
      - run: hipemu run --check all --timeout 60 --require-kernels --sarif hipemu.sarif -- ctest --test-dir build
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: hipemu.sarif
