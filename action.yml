name: Proofmark
description: Runs a verification campaign, and leaves its signed evidence, a summary and SARIF.

inputs:
  source-root:
    description: The folder of the project.
    default: .
  since:
    description: Mutate only what changed since this revision. Give "" for a whole run, or for a checks profile.
    default: ${{ github.event.pull_request.base.sha }}
  fail-on-survivors:
    description: Fail for a survivor that is neither equivalent nor accepted. Give "false" for a checks profile.
    default: "true"
  fail-under:
    description: Fail unless the score reaches this percentage.
    default: ""
  signing-key:
    description: The private key, from a secret that only protected branches can read. By default a throwaway key.
    default: ""

outputs:
  run:
    description: The run folder, with the ledger and report.html.
    value: ${{ steps.campaign.outputs.run }}
  comment:
    description: A Markdown file to post on the pull request.
    value: ${{ steps.campaign.outputs.comment }}
  sarif:
    description: A SARIF file for code scanning.
    value: ${{ steps.campaign.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Install Proofmark
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/proofmark"
        "$RUNNER_TEMP/proofmark/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        "$RUNNER_TEMP/proofmark/bin/proofmark" setup --target wasm

    # In a step of its own, so that the secret is not in the environment of the run.
    - name: Put the key in place
      id: key
      shell: bash
      env:
        SIGNING_KEY: ${{ inputs.signing-key }}
      run: |
        work=$(mktemp -d "$RUNNER_TEMP/proofmark-XXXXXX")
        if [ -n "$SIGNING_KEY" ]; then
          (umask 077 && printf '%s\n' "$SIGNING_KEY" > "$work/key")
          openssl pkey -in "$work/key" -pubout -out "$work/key.pub"
        else
          "$RUNNER_TEMP/proofmark/bin/proofmark" keygen "$work/key"
        fi
        echo "work=$work" >> "$GITHUB_OUTPUT"

    - name: Run the campaign
      id: campaign
      shell: bash
      env:
        WORK: ${{ steps.key.outputs.work }}
        SOURCE_ROOT: ${{ inputs.source-root }}
        SINCE: ${{ inputs.since }}
        FAIL_ON_SURVIVORS: ${{ inputs.fail-on-survivors }}
        FAIL_UNDER: ${{ inputs.fail-under }}
      run: |
        proofmark="$RUNNER_TEMP/proofmark/bin/proofmark"
        trap 'rm -f "$WORK/key"' EXIT
        options=(--key "$WORK/key" --artifact-dir "$WORK/run")
        [ -z "$SINCE" ] || options+=("--since=$SINCE")
        [ -z "$FAIL_UNDER" ] || options+=("--fail-under=$FAIL_UNDER")
        case "$FAIL_ON_SURVIVORS" in
          true) options+=(--fail-on-survivors) ;;
          false) ;;
          *) echo "fail-on-survivors must be true or false." >&2; exit 2 ;;
        esac

        # The run prints the project's own text, which the runner must not take for its commands.
        token=$(openssl rand -hex 16)
        echo "::stop-commands::$token"
        status=0
        "$proofmark" run "${options[@]}" -- "$SOURCE_ROOT" || status=$?
        if [ -d "$WORK/run" ]; then
          "$proofmark" report "$WORK/run" --trust "$WORK/key.pub" --format markdown > "$WORK/comment.md" || :
          "$proofmark" report "$WORK/run" --trust "$WORK/key.pub" --format sarif > "$WORK/results.sarif" || :
          cat "$WORK/comment.md" >> "$GITHUB_STEP_SUMMARY"
          printf '%s\n' "run=$WORK/run" "comment=$WORK/comment.md" "sarif=$WORK/results.sarif" >> "$GITHUB_OUTPUT"
        fi
        echo "::$token::"
        exit "$status"
