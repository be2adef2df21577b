name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, platform: linux-x64 }
          - { runner: ubuntu-22.04-arm, platform: linux-arm64 }
          - { runner: macos-latest, platform: darwin-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: windows-latest, platform: win32-x64 }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --release --locked
      - name: Run the main job on the sample
        run: target/release/token-harness savings --since 7d --demo
      - name: Archive
        env:
          NAME: token-harness-${{ matrix.platform }}
        run: |
          mkdir "$NAME"
          find target/release -maxdepth 1 -type f \( -name token-harness -o -name th -o -name '*.exe' \) -exec cp {} "$NAME" \;
          cp LICENSE README.md "$NAME"
          target/release/token-harness man --out "$NAME/man"
          tar -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: token-harness-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Pack for npm
        run: |
          for archive in dist/*.tar.gz; do tar -xzf "$archive"; done
          packaging/npm/pack dist \
            linux-x64=token-harness-linux-x64/token-harness \
            linux-arm64=token-harness-linux-arm64/token-harness \
            darwin-arm64=token-harness-darwin-arm64/token-harness \
            darwin-x64=token-harness-darwin-x64/token-harness \
            win32-x64=token-harness-win32-x64/token-harness.exe
      - name: Draft the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz *.tgz >checksums.txt
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*
