# The tests have so far been run on Linux only.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.14", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest
        env:
          CI: ""  # Skip what needs NVRTC or a compiler. The job below requires it.

  everything:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      GPUBMF_DATA: ${{ github.workspace }}/build/data
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.15
            3.14
          cache: pip
      - run: python -m pip install . && python -m tests.real_data
      - run: .ci/run
