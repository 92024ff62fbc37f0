name: Weir
description: Measures a pull request against its base, and fails when a benchmark is slower.

inputs:
  base:
    description: The ref to compare with. By default, the base of the pull request
  total-budget:
    description: The time for the whole suite
    default: 10m
  benchmark:
    description: Only the benchmarks that match this regular expression
  setup:
    description: A command that builds each side
  exec:
    description: A command to measure, in place of benchmark files
  results:
    description: The file to which that command writes its results, or - for its output
  label:
    description: The label that accepts a slowdown
    default: accept-slowdown
  comment:
    description: Whether to keep a comment on the pull request up to date
    default: "true"
  comment-key:
    description: Tells apart the comments of several jobs
    default: compare
  token:
    description: The token that writes the comment
    default: ${{ github.token }}
  working-directory:
    description: The project's folder
    default: .

outputs:
  folder:
    description: The run's folder, with comparison.json and summary.html
    value: ${{ steps.compare.outputs.folder }}

runs:
  using: composite
  steps:
    - name: Install Weir
      shell: bash
      run: cd "$GITHUB_ACTION_PATH" && { test -d node_modules || npm ci --omit=dev --no-audit --no-fund; }

    - id: compare
      name: Compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        TOTAL_BUDGET: ${{ inputs.total-budget }}
        BENCHMARK: ${{ inputs.benchmark }}
        SETUP: ${{ inputs.setup }}
        EXEC: ${{ inputs.exec }}
        RESULTS: ${{ inputs.results }}
        ALLOW: ${{ contains(github.event.pull_request.labels.*.name, inputs.label) && '.' || '' }}
      # The first parent of a pull request's merge commit is its base. Any other checkout needs the merge base.
      run: |
        if [ "$(git rev-parse HEAD)" = "$GITHUB_SHA" ]; then base=HEAD~1; else base=origin/$GITHUB_BASE_REF; fi
        folder=$(mktemp -d "$RUNNER_TEMP/weir.XXXXXX")
        code=0
        node "$GITHUB_ACTION_PATH/bin/weir.js" compare "${BASE:-$base}" --affected --explain --output "$folder" \
          --total-budget "$TOTAL_BUDGET" ${BENCHMARK:+--benchmark "$BENCHMARK"} ${SETUP:+--setup "$SETUP"} \
          ${EXEC:+--exec "$EXEC"} ${RESULTS:+--results "$RESULTS"} ${ALLOW:+--allow "$ALLOW"} || code=$?
        test -f "$folder/summary.md" || echo "Weir could not compare $GITHUB_SHA. The job's log says why." > "$folder/summary.md"
        cat "$folder/summary.md" >> "$GITHUB_STEP_SUMMARY"
        printf 'folder=%s\ncode=%s\n' "$folder" "$code" >> "$GITHUB_OUTPUT"

    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request.number
      continue-on-error: true
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        FOLDER: ${{ steps.compare.outputs.folder }}
        PR: ${{ github.event.pull_request.number }}
        KEY: ${{ inputs.comment-key }}
      run: node "$GITHUB_ACTION_PATH/bin/weir.js" pr_comment "$FOLDER/summary.md" --pr "$PR" --key "$KEY"

    - name: Verdict
      shell: bash
      env:
        CODE: ${{ steps.compare.outputs.code }}
      run: exit "$CODE"
