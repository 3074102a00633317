name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # Bun makes machine code only for the platform that it runs on, and only a Mac can sign. No runner has musl.
  build:
    needs: test
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, targets: "linux-x64,linux-x64-musl,linux-arm64-musl" }
          - { os: ubuntu-24.04-arm, targets: linux-arm64 }
          - { os: macos-latest, targets: darwin-arm64 }
          - { os: macos-15-intel, targets: darwin-x64 }
          - { os: windows-latest, targets: windows-x64 }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: The tag is the version in package.json
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"
      - run: npm run release -- --only ${{ matrix.targets }}
      - if: runner.os != 'Windows'
        run: HARK_DOWNLOAD_URL="file://$PWD/dist/release" HARK_INSTALL_DIR="$PWD" sh dist/release/install.sh
      - if: runner.os == 'Windows'
        run: unzip dist/release/hark-windows-x64.zip hark.exe
      - run: ./hark --demo migration --exit-code
      - name: The embedded ONNX Runtime runs the default model
        run: HARK_BINARY="${{ github.workspace }}/hark${{ runner.os == 'Windows' && '.exe' || '' }}" node bin/npm/with-bun.js test real-model
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/release/hark-*
          compression-level: 0

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      HAS_TAP: ${{ secrets.HOMEBREW_TAP_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - name: Write the checksums, the formula and the install script
        run: npm run release -- --prebuilt --out release
      - name: Publish the archives
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
      - if: env.HAS_TAP == 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ github.repository_owner }}/homebrew-tap
          token: ${{ secrets.HOMEBREW_TAP_TOKEN }}
          path: tap
      - name: Update the tap
        if: env.HAS_TAP == 'true'
        working-directory: tap
        run: |
          install -D -m 644 ../release/hark.rb Formula/hark.rb
          git add Formula/hark.rb
          git -c user.name="$GITHUB_ACTOR" -c user.email="$GITHUB_ACTOR_ID+$GITHUB_ACTOR@users.noreply.github.com" \
            commit -m "Update hark to $GITHUB_REF_NAME"
          git push
      - if: env.HAS_TAP != 'true'
        run: echo "::warning::The Homebrew tap was not updated, because the HOMEBREW_TAP_TOKEN secret is not set."
