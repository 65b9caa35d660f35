name: slowdiff
description: Compare a pull request's speed with its merge base, and name the line that slowed it.

inputs:
  measure:
    description: >-
      What follows `slowdiff ab --git BASE..HEAD`, such as a scenario or `-- ./bench`. It is split
      into words as by a shell, and nothing in it is expanded. The default is the scenarios of
      slowdiff.json.
    default: ""
  build:
    description: The command that builds each of the two checkouts. The default is that of slowdiff.json.
    default: ""
  package:
    description: >-
      A wheel of slowdiff, as a path or URL. The default is the wheel of the release that this
      Action's ref names. Where there is none, slowdiff is built, which takes minutes.
    default: ""
  comment:
    description: Whether to keep a comment on the pull request up to date.
    default: "true"
  key:
    description: Tells this comment from others of slowdiff's, as in the jobs of a matrix.
    default: ""
  token:
    description: The token that comments. Neither the build nor the benchmarks are given it.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: That of `slowdiff ab`. The Action fails unless it is 0.
    value: ${{ steps.compare.outputs.exit-code }}
  results:
    description: A folder that holds diff.json, diff.md, diff.xml and diff.html.
    value: ${{ steps.compare.outputs.results }}

# Values reach the scripts as variables alone, so that none of them can become code.
runs:
  using: composite
  steps:
    - name: Install slowdiff
      id: install
      shell: bash
      run: python3 -Es "$GITHUB_ACTION_PATH/action/install.py"
      env:
        PACKAGE: ${{ inputs.package }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
    - name: Allow stacks to be sampled
      shell: bash
      run: |
        if (($(sysctl -n kernel.perf_event_paranoid || echo 2) > 2)); then
          sudo -n sysctl kernel.perf_event_paranoid=2 ||
            echo "::notice::This runner forbids perf events, so findings will name no native function."
        fi
    - name: Compare with the merge base
      id: compare
      shell: bash
      run: python3 -Es "$GITHUB_ACTION_PATH/action/compare.py"
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        MEASURE: ${{ inputs.measure }}
        BUILD: ${{ inputs.build }}
    - name: Comment
      if: inputs.comment == 'true'
      shell: bash
      run: python3 -Es "$GITHUB_ACTION_PATH/action/comment.py"
      env:
        RESULTS: ${{ steps.compare.outputs.results }}
        KEY: ${{ github.workflow }} ${{ github.job }} ${{ inputs.key }}
        TOKEN: ${{ inputs.token }}
    - name: Gate
      shell: bash
      run: exit "$EXIT_CODE"
      env:
        EXIT_CODE: ${{ steps.compare.outputs.exit-code }}
