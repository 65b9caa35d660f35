# Copy to .github/workflows/performance.yml. It compares a pull request with its base, in shards,
# and puts the verdict in the job summary. Change SLOWDIFF_WHEEL to where you keep slowdiff's wheel,
# and SCENARIO and BUILD to your own. A fork's pull request gets no repository variables.
name: performance

on: pull_request

permissions:
  contents: read

env:
  SCENARIO: benchmarks/suite.json
  BUILD: cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build -j
  SLOWDIFF_WHEEL: https://example.com/slowdiff-0.1.0-py3-none-manylinux_2_28_x86_64.whl

jobs:
  measure:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Allow stacks to be sampled
        run: sudo sysctl kernel.perf_event_paranoid=2
      - name: Install slowdiff
        run: pipx install "$SLOWDIFF_WHEEL"
      # HEAD is the pull request merged into its base, and HEAD^1 is that base. Both sides of every
      # pair run on this one machine. Only bad input (2) stops here: the merge gives the verdict.
      - name: Measure base against head
        env:
          INDEX: ${{ matrix.shard }}
          COUNT: ${{ strategy.job-total }}
        run: |
          status=0
          slowdiff ab "$SCENARIO" --git 'HEAD^1..HEAD' --build "$BUILD" \
            --shard "$INDEX/$COUNT" -o "shard-$INDEX.json" || status=$?
          test "$status" -ne 2
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  verdict:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - name: Install slowdiff
        run: pipx install "$SLOWDIFF_WHEEL"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - name: Merge the shards
        run: |
          slowdiff merge shard-*.json -o diff.json -o diff.html \
            --format markdown >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: diff.*
          overwrite: true
