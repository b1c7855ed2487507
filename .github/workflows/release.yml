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

  # `make dist` builds the CLI for the platform on which it runs.
  other-platforms:
    needs: ci
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-15, platform: darwin-arm64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup update stable
      - run: make dist-cli
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: target/dist/*.tar.gz

  publish:
    needs: other-platforms
    # The CLI runs on no older glibc than it was built with.
    runs-on: ubuntu-22.04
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
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: sigstore/cosign-installer@v4.0.0
      - uses: actions/download-artifact@v5
        with:
          path: target/dist
          merge-multiple: true
      - run: make advisories
      - name: Log in
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER || github.actor }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD || (startsWith(vars.REGISTRY, 'ghcr.io/') && github.token) || '' }}
        run: cosign login "${REGISTRY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
      - run: make dist
        env:
          TAG: ${{ github.ref_name }}
          DOWNLOAD_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
          MANUAL_URL: ${{ github.server_url }}/${{ github.repository }}/blob/${{ github.ref_name }}/docs
      - name: Sign
        working-directory: target/dist
        run: |
          # Kubewarden verifies the signatures that cosign 2 wrote.
          xargs cosign sign --yes --new-bundle-format=false --use-signing-config=false <references.txt
          cosign sign-blob --yes --bundle checksums.txt.sigstore.json checksums.txt
      - name: Release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes target/dist/*
