# Copy to .github/workflows/ on the default branch of a private repository that holds nothing else.
# The bot dispatches it, and finds its run by this name when GitHub's answer is lost.
name: reproduce
run-name: reproduce ${{ inputs.request_id }}

on:
  workflow_dispatch:
    inputs:
      request_id:
        description: The issue's number and the command's comment id
        required: true
        type: string
      plan:
        description: The plan, compressed and in Base64
        required: true
        type: string
      runner_labels:
        description: The labels of the runner, as a JSON array
        required: true
        type: string

permissions: {}

jobs:
  reproduce:
    runs-on: ${{ fromJSON(inputs.runner_labels) }}
    # Above runner.limits.job_seconds, so that the runner is the one to say why it stopped.
    timeout-minutes: 360
    steps:
      - name: Use the runner's Python environment
        run: echo /opt/llvm-triage-runner/bin >>"$GITHUB_PATH"

      # The plan holds a stranger's text. It goes through the environment, never into a script.
      # With exec, a cancellation's signal reaches the runner, which then clears its sandbox away.
      - name: Rerun the report
        env:
          TRIAGE_CONFIG: /etc/llvm-triage/runner.toml
          TRIAGE_PLAN: ${{ inputs.plan }}
        run: exec python -m bot.runner --output "$RUNNER_TEMP/result"

      # result.json, the logs, and any reduced test and assembly.
      - name: Hand the result back
        if: always()
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: result
          path: ${{ runner.temp }}/result
          if-no-files-found: error
          retention-days: 14
