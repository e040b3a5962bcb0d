# Marks the notebooks that a push changed. Whoever can read this repository has the answers.
name: Marks

on:
  push:
    branches: ["**"]
  workflow_dispatch:

permissions: {}

env:
  GRADER: .

jobs:
  mark:
    name: Mark the notebooks that changed
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # a push may bring many commits
          persist-credentials: false
      - uses: astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0
        with:
          enable-cache: true
          prune-cache: false # keep the downloaded wheels
          cache-dependency-glob: "**/constraints.txt"
      - name: Install
        run: |
          uv venv --python 3.11
          uv pip install -c "$GRADER/constraints.txt" "$GRADER"
      - name: Mark
        env:
          # A first push, a force push or a run by hand has no such commit here: all is marked.
          BEFORE: ${{ github.event.before }}
        run: .venv/bin/foldlab grade submitted assignments --since="$BEFORE" --junit results/marks.xml
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: marks
          path: results/
