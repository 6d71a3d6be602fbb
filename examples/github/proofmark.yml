# Copy this to .github/workflows/, and set the two variables that say where your Proofmark comes from.
name: Proofmark

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  mutation:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --since needs the merge base
          persist-credentials: false

      # A run passes over .proofmark, so the tool is no part of your source.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.PROOFMARK_REPOSITORY }}
          ref: ${{ vars.PROOFMARK_COMMIT }}
          path: .proofmark/tool
          persist-credentials: false

      # A pull request fails for its own survivors. The main branch gets a whole run, with no gate.
      - id: proofmark
        uses: ./.proofmark/tool
        with:
          fail-on-survivors: ${{ github.event_name == 'pull_request' }}

      - if: ${{ !cancelled() && steps.proofmark.outputs.run != '' }}
        uses: actions/upload-artifact@v5
        with:
          name: proofmark
          path: ${{ steps.proofmark.outputs.run }}

      - if: ${{ !cancelled() && steps.proofmark.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.proofmark.outputs.sarif }}
          category: proofmark
