name: Weir
description: Measures a pull request against its base, and fails when a benchmark is slower.

inputs:
  base:
    description: The ref to compare with. By default, the base of the pull request, the push or the merge group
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
  serve:
    description: A command that starts each side's server on $PORT, in place of benchmark files
  from:
    description: The access log or HAR whose requests those servers get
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
        SERVE: ${{ inputs.serve }}
        FROM: ${{ inputs.from }}
        ALLOW: ${{ contains(github.event.pull_request.labels.*.name, inputs.label) && '.' || '' }}
        EVENT: ${{ github.event_name }}
        PR_BASE: ${{ github.event.pull_request.base.ref }}
        PR_HEAD: ${{ github.event.pull_request.head.sha }}
        EARLIER: ${{ github.event.merge_group.base_sha || github.event.before }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/weir.XXXXXX")
        head=$(git rev-parse HEAD)
        code=0
        if [ "$EVENT" = pull_request_target ] && [ "$head" = "$GITHUB_SHA" ]; then
          echo "Weir could not compare: pull_request_target has checked out the base, not the pull request. Run on pull_request." | tee "$folder/summary.md" >&2
          code=2
        elif [ -n "$BASE" ]; then
          base=$BASE
        elif [[ "$EVENT" = pull_request* ]]; then
          # The first parent of a pull request's merge commit is its base. Any other checkout needs the merge base.
          parent=$(git rev-parse --verify --quiet HEAD^2 || true)
          if [ "${parent:-none}" = "$PR_HEAD" ] || { [ "$head" = "$GITHUB_SHA" ] && [ "$EVENT" = pull_request ]; }; then base=HEAD~1; else base=origin/$PR_BASE; fi
        elif [ -n "${EARLIER//0/}" ]; then
          # A push that makes a branch has only zeros here.
          base=$EARLIER
          git cat-file -e "$base^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$base" || true
        elif [ "$GITHUB_REF_NAME" = "$DEFAULT_BRANCH" ] || [ "$EVENT" = schedule ]; then
          base=HEAD~1
        else
          base=origin/$DEFAULT_BRANCH
        fi
        [ "$code" != 0 ] || node "$GITHUB_ACTION_PATH/bin/weir.js" compare "$base" --explain --output "$folder" \
          --total-budget "$TOTAL_BUDGET" ${BENCHMARK:+--benchmark "$BENCHMARK"} ${SETUP:+--setup "$SETUP"} \
          ${EXEC:+--exec "$EXEC"} ${RESULTS:+--results "$RESULTS"} ${SERVE:+--serve "$SERVE"} \
          ${FROM:+--from "$FROM"} ${ALLOW:+--allow "$ALLOW"} || code=$?
        test -f "$folder/summary.md" || echo "Weir could not compare $GITHUB_SHA. The job's log says why." > "$folder/summary.md"
        # GitHub drops a step's summary that is over 1 MiB.
        if [ "$(wc -c < "$folder/summary.md")" -le 1048000 ]; then
          cat "$folder/summary.md"
        else
          head -c 1048000 "$folder/summary.md" | sed '$d'
          printf '\nThe rest is in summary.md, in the folder that this step gives as its output.\n'
        fi >> "$GITHUB_STEP_SUMMARY"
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
