name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - name: Keep line endings as they are
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The full-disk tests mount a file system, which needs root.
      - name: Every check
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq fish zsh && sudo env "PATH=$PATH" bash .ci/run
      - name: Every test
        if: runner.os == 'macOS'
        run: npm test
      # Most other test files use shell scripts, signals or file modes.
      - name: Every harness and the embedding model, through the binary
        if: runner.os == 'Windows'
        shell: bash
        run: npm test -- conformance real-model
