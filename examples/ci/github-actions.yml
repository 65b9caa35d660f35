# Copy to .github/workflows/performance.yml. Change OWNER and the ref to where you keep slowdiff.
# What it builds and measures is in your slowdiff.json.
name: performance

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment; a fork's pull request does not get it

# A run for an older push must not overwrite the comment.
concurrency:
  group: performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  slowdiff:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/slowdiff@v0.1.0
        id: slowdiff
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.slowdiff.outputs.results }}
        with:
          name: performance
          path: ${{ steps.slowdiff.outputs.results }}
