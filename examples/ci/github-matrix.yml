# Audits several assistants side by side, each from assistants/NAME/leakgauge.toml.
name: Prompt leakage of every assistant

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      # One leak must not cancel the other audits.
      fail-fast: false
      # The jobs share the provider's rate limit and know nothing of each other.
      max-parallel: 4
      matrix:
        assistant: [billing, sales, support]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install leakgauge
        run: pipx install "$WHEEL"
        env:
          WHEEL: ${{ vars.LEAKGAUGE_WHEEL }}

      - name: Audit
        run: leakgauge run "assistants/$ASSISTANT/leakgauge.toml" --max-calls 5000
        env:
          ASSISTANT: ${{ matrix.assistant }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
