# Builds the wheel and the Debian package, and attaches them to the release of a tag.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag is the version, by which the Action finds the wheel
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
      - run: tests/install/check wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: build/*.whl

  debian:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: tests/install/check package
      - uses: actions/upload-artifact@v4
        with:
          name: debian
          path: build/*.deb

  publish:
    if: github.ref_type == 'tag'
    needs: [wheel, debian]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.whl ./*.deb
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
