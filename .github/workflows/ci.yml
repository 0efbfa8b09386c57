# Tests that need third-party models, Godot, a browser or Mono skip here. `.ci/run` has them all.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint .ci/constraints.txt ".[dev]"
      - run: ruff check
      - run: ruff format --check
      - run: mypy --strict
      - run: lint-imports

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      OPENBLAS_NUM_THREADS: "1"
      # For the tests' own reads and writes. The install job runs npckit without it.
      PYTHONUTF8: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - run: npm install --no-audit --no-fund
        working-directory: tests/support/node
      # Not editable, so that a file left out of the wheel fails the tests.
      - run: python -m pip install --constraint .ci/constraints.txt ".[dev]"
      - run: python -m pytest --numprocesses auto --junitxml tests.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: tests-${{ matrix.os }}
          path: tests.xml

  # What a user does: no extras, no compiler, the newest dependencies, and outside the checkout.
  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.13", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Build the sdist, and the wheel from it
        run: |
          python -m pip install build
          python -m build
      - run: python -m pip install --only-binary ":all:" dist/*.whl
      - name: Build, check and export the sample cast
        working-directory: ${{ runner.temp }}
        run: |
          npckit demo "demo 角色"
          npckit check "demo 角色" --exclude source --strict --junit gates.xml
          for engine in godot three unity; do
            npckit export "demo 角色" --engine "$engine" -o "$engine"
          done
