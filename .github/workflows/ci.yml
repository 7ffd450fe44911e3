name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Every test, on lavapipe, in the Debian release that flowmat is developed on.
  linux:
    runs-on: ubuntu-latest
    container: rust:1.100-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: rustup component add clippy rustfmt
      - run: .ci/run

  # These runners have no Vulkan driver, so they run the commands that need none.
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      # The first run compiles shaderc.
      - uses: Swatinem/rust-cache@v2
      - run: cargo build --locked --all-features
      - run: target/debug/flowmat convert lava -o target/trial/lava.toml
      - run: target/debug/flowmat inspect target/trial/lava.toml

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-deny,cargo-machete
      - run: cargo machete
      - run: cargo deny --locked check licenses
      - name: The crate is within the registry's 10 MiB
        run: |
          cargo package --locked --no-verify
          test "$(cat target/package/*.crate | wc -c)" -lt 10485760
      - name: Its docs build without a shader compiler
        run: |
          tar -xf target/package/*.crate -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP"/flowmat-*
          cargo doc --locked --no-deps --no-default-features --features bake,scene
