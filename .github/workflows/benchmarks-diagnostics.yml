name: Benchmarks Diagnostics

on:
  workflow_dispatch:
    inputs:
      benchmark:
        description: A regular expression that matches one benchmark
        type: string
        required: true
      node:
        description: The version of Node
        type: choice
        default: "20"
        options: ["20", "24"]
      mode:
        description: What to profile
        type: choice
        default: cpu
        options: [cpu, wall, lock, gc, all]
      capture:
        description: Also capture a trace of the runtime's events
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  diagnostics:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ inputs.node }}
      - run: npm ci
      - run: node bin/weir.js profile_benchmarks profile "$MODE" --benchmark "$BENCHMARK" --output run ${CAPTURE:+--capture}
        env:
          MODE: ${{ inputs.mode }}
          BENCHMARK: ${{ inputs.benchmark }}
          CAPTURE: ${{ inputs.capture && 'yes' || '' }}
      - if: always() && hashFiles('run/summary.md') != ''
        run: cat run/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: cpu, path: run/cpu, if-no-files-found: ignore }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: wall, path: run/wall, if-no-files-found: ignore }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: lock, path: run/lock, if-no-files-found: ignore }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: gc, path: run/gc, if-no-files-found: ignore }
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: trace, path: run/trace, if-no-files-found: ignore }
