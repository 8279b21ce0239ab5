# A feed trusts only a job that the repository's own workflow defines, so a reusable workflow cannot do this.
name: publish
description: >-
  Publishes the release that bundles.yaml built to the public NuGet gallery and Python index, with no stored key.
  The job checks out the repository first, and grants `id-token` write access.

inputs:
  ggmlpack:
    description: What `go install` takes to install the command. Name a version here.
    default: github.com/ggmlpack/ggmlpack/cmd/ggmlpack@latest
  go-version:
    description: The Go that compiles the command.
    default: stable
  config:
    description: The configuration file, if it is not ggmlpack.yaml.
    default: ""
  nuget:
    description: The gallery's service index.
    default: ""
  nuget-user:
    description: The gallery's user who made the trusted publishing policy.
    default: ""
  pypi:
    description: The Python index's address for uploads.
    default: ""
  pypi-max-size:
    description: The largest wheel that the index takes, such as 500MiB, if it is not the usual limit.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version: ${{ inputs.go-version }}
        cache: false
    - shell: bash
      env:
        CGO_ENABLED: "0"
        COMMAND: ${{ inputs.ggmlpack }}
      run: go install "$COMMAND"
    - uses: actions/download-artifact@v7
      with:
        name: ggmlpack-release
        path: ${{ runner.temp }}/site
    - id: nuget
      if: inputs.nuget != ''
      uses: NuGet/login@v1
      with:
        user: ${{ inputs.nuget-user }}
    - name: Publish
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        NUGET: ${{ inputs.nuget }}
        NUGET_API_KEY: ${{ steps.nuget.outputs.NUGET_API_KEY }}
        PYPI: ${{ inputs.pypi }}
        PYPI_MAX_SIZE: ${{ inputs.pypi-max-size }}
      run: |
        PYPI=${PYPI#pypi+}
        destinations=(${PYPI:+"pypi+$PYPI"} ${NUGET:+"nuget+${NUGET#nuget+}"})
        if [[ ${#destinations[@]} = 0 || -z $ACTIONS_ID_TOKEN_REQUEST_URL ]]; then
          echo "::error::Give nuget or pypi, and let the job grant 'id-token: write'."
          exit 1
        fi
        publish() {
          for destination in "${destinations[@]}"; do
            flags=("$@")
            if [[ $destination == pypi+* ]]; then flags+=(--max-size="$PYPI_MAX_SIZE"); fi
            ggmlpack publish --config="$CONFIG" --no-smoke "${flags[@]}" "$RUNNER_TEMP/site" "$destination"
          done
        }
        publish --dry-run=true
        # The index's token lasts 15 minutes, so it is asked for last and used first.
        if [ -n "$PYPI" ]; then
          ask() { curl --silent --show-error --retry 3 "$@"; }
          oidc=$(cut -d/ -f1-3 <<< "$PYPI")/_/oidc
          audience=$(ask --fail "$oidc/audience" | jq -r '.audience | @uri')
          answer=$(ask --fail --oauth2-bearer "$ACTIONS_ID_TOKEN_REQUEST_TOKEN" "$ACTIONS_ID_TOKEN_REQUEST_URL&audience=$audience" |
            jq '{token: .value}' | ask --json @- "$oidc/mint-token")
          if ! TWINE_PASSWORD=$(jq -er .token <<< "$answer"); then
            echo "::error::The index does not trust this job: $(jq -c .errors <<< "$answer")"
            exit 1
          fi
          echo "::add-mask::$TWINE_PASSWORD"
          export TWINE_PASSWORD
        fi
        publish --dry-run=false
