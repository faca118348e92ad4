name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # .ci/run gets actionlint with it.
      - uses: mamba-org/setup-micromamba@v2
      - name: Put the CPU build of torch where make will find it
        run: |
          python -m venv .venv
          .venv/bin/pip install -c constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch
      - run: .ci/run
