name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  HOTGATHER_REQUIRE_EXT: "1"

jobs:
  everything:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.15
            3.14
      - run: bash .ci/run

  core:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        python: ["3.14", "3.14t", "3.15", "3.15t"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -e ".[test-core]"
      - run: pytest

  versions:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          # A free-threaded build also has a plain `python3.14` or `python3.15`, and the later one wins.
          python-version: |
            3.14t
            3.15t
            3.14
            3.15
      - run: tools/matrix

  emulated:
    runs-on: ubuntu-24.04
    container: python:3.14-bookworm
    steps:
      - uses: actions/checkout@v7
      - run: git config --global --add safe.directory "$PWD"
      - run: apt-get update && apt-get install --yes qemu-user gcc-aarch64-linux-gnu
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/emulate x86-64
      - run: tools/emulate aarch64
