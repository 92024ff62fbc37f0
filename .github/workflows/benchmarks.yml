name: Benchmarks

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      selector:
        description: The benchmarks to run
        type: choice
        default: PipelineBenchmark
        options: [PipelineBenchmark, RowBenchmark, IntermediateQueueBenchmark, RuntimeBenchmark, Checkpoint, NexmarkBenchmark, ".*"]
      custom:
        description: A regular expression that overrides the choice (.* is all)
        type: string
      pull_request:
        description: The number of a pull request, to compare it with its base
        type: string

permissions:
  contents: read
  pull-requests: read

jobs:
  benchmarks:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    env:
      SELECTOR: ${{ inputs.custom || inputs.selector || '.*' }}
      PULL_REQUEST: ${{ inputs.pull_request }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ inputs.pull_request && format('refs/pull/{0}/merge', inputs.pull_request) || github.ref }}
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      - if: env.PULL_REQUEST == ''
        run: node bin/weir.js bench --output run -- "$SELECTOR"
      # The first parent of a pull request's merge commit is its base.
      - if: env.PULL_REQUEST != ''
        run: node bin/weir.js compare HEAD~1 --benchmark "$SELECTOR" --output run
      - if: always() && hashFiles('run/summary.md') != ''
        run: cat run/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: benchmarks-node-${{ matrix.node }}
          path: run
