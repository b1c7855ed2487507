# A tag v<version> publishes to the repository variable REGISTRY, a host and path such as
# registry.example/team. Set the secrets REGISTRY_USER and REGISTRY_PASSWORD, unless it is GitHub's own.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  cli:
    needs: ci
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-amd64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - name: Build
        env:
          PLATFORM: ${{ matrix.platform }}
        run: |
          make install PREFIX="$PWD/stage"
          tar -czf "capi-guard-$PLATFORM.tar.gz" LICENSE -C stage/bin capi-guard kubectl-capi_guard
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: capi-guard-*.tar.gz

  publish:
    needs: cli
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
      id-token: write
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check the tag and the variable
        run: |
          grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          test -n "$REGISTRY"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: anchore/sbom-action@v0
        with:
          file: Cargo.lock
          output-file: dist/capi-guard.spdx.json
          upload-artifact: false
          upload-release-assets: false
      - name: Log in
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (startsWith(vars.REGISTRY, 'ghcr.io/') && github.token) || '' }}
        run: cosign login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
      - name: Push and sign
        run: |
          reference=$(make --silent push)
          # Kubewarden verifies the signatures that cosign 2 wrote.
          cosign sign --yes --new-bundle-format=false --use-signing-config=false "$reference"
          cp annotated-policy.wasm dist/policy.wasm
          tar -czf dist/policies.tar.gz policies
          cd dist
          sha256sum -- * >../checksums.txt
          mv ../checksums.txt .
          cosign sign-blob --yes --bundle checksums.txt.sigstore.json checksums.txt
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
