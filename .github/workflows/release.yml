# Publishes the tag vX.Y.Z: the npm package, and a GitHub release with each platform's executable.
name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - name: Check that the tag is the package's version
        run: |
          version=$(node -p 'require("./package.json").version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error file=package.json::The tag is $GITHUB_REF_NAME, but the version is $version."
            exit 1
          fi
      - run: npm ci
      - run: npm run lint && npm run typecheck
      - run: npm pack
      - uses: actions/upload-artifact@v5
        with:
          name: package
          path: davit-*.tgz
          if-no-files-found: error

  executable:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm run build:binary
      - name: Render the starter templates, through the action
        id: render
        uses: ./
        with:
          executable: dist/bin/davit${{ runner.os == 'Windows' && '.exe' || '' }}
          command: render -f templates
          stdout-file: rendered.yaml
      - name: Check the result
        env:
          STATUS: ${{ steps.render.outputs.status }}
        run: |
          test "$STATUS" = success
          grep -q 'kind: Deployment' rendered.yaml
      - name: Pack it with its licences
        run: |
          archive=$(node --input-type=module -e 'console.log((await import("./action/download.js")).ARCHIVE)')
          cd dist/bin
          tar -czf "../$archive" -- *
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist/davit-*.tar.gz
          if-no-files-found: error

  github:
    needs: [package, executable]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: sha256sum davit-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes davit-* SHA256SUMS

  npm:
    needs: github
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: package
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - run: npm publish ./davit-*.tgz
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
