# Builds the calling repository's ggmlpack.yaml on several machines, then merges, signs, audits and publishes it.
# docs/pipeline.md shows how to call it. Inputs reach scripts only through the environment, so they stay text.
# Scripts write only under RUNNER_TEMP, since any name in the checkout may be the repository's own.
name: bundles

on:
  workflow_call:
    inputs:
      ggmlpack:
        description: What `go install` takes to install the command. Name a version here.
        type: string
        default: github.com/ggmlpack/ggmlpack/cmd/ggmlpack@latest
      go-version:
        description: The Go that compiles the command.
        type: string
        default: stable
      config:
        description: The configuration file, if it is not ggmlpack.yaml.
        type: string
        default: ""
      version:
        description: The release's version, in place of the configuration's.
        type: string
        default: ""
      selectors:
        description: The cells to build, separated by spaces.
        type: string
        default: all
      submodules:
        description: Which submodules to check out, as "recursive", "true" or "false".
        type: string
        default: recursive
      fetch-depth:
        description: How many commits to check out. 0 takes all, which a version such as b{build} needs.
        type: number
        default: 0
      shards:
        description: How many machines build. 0 takes as many as shorten the build.
        type: number
        default: 0
      runners:
        description: >-
          Runners to use in place of GitHub's standard ones, as a JSON object. A key is a standard runner's label, a
          PLATFORM/BACKEND, "sign" or "publish". A value is what `runs-on` takes.
        type: string
        default: "{}"
      install-sdks:
        description: Install the SDKs that the lock lacks, which accepts their licences. Turn it off if `prepare` installs your own.
        type: boolean
        default: true
      prepare:
        description: >-
          A bash script in the repository that readies each machine that reads the source, as by making the files that
          `add` names. It gets CELLS, which is empty on the machine that only plans.
        type: string
        default: ""
      prepare-sign:
        description: A bash script in the repository that readies the machine that signs. It gets the variables in SIGN_SECRETS.
        type: string
        default: ""
      prepare-publish:
        description: A bash script in the repository that readies the machine that runs `smoke`, as by fetching a model.
        type: string
        default: ""
      sign-environment:
        description: The environment of the job that signs, with its own secrets and reviewers.
        type: string
        default: ""
      cache:
        description: Share compiled parts and objects through this HOST/REPO, so that a later run builds only what changed.
        type: string
        default: ""
      oci:
        description: Publish to this HOST/REPO[:TAG].
        type: string
        default: ""
      image:
        description: Publish images that an engine can run to this HOST/REPO[:TAG], which must not be that of `oci`.
        type: string
        default: ""
      base:
        description: What those images lie over, as IMAGE or BACKEND=IMAGE, separated by spaces.
        type: string
        default: ""
      entrypoint:
        description: The release's program that they run, with any arguments.
        type: string
        default: ""
      nuget:
        description: Publish to the feed with this service index.
        type: string
        default: ""
      pypi:
        description: Upload wheels to the Python index with this address for uploads.
        type: string
        default: ""
      pypi-max-size:
        description: The largest wheel that the index takes, such as 500MiB, if it is not the usual limit.
        type: string
        default: ""
      npm:
        description: Publish to the npm registry at this address.
        type: string
        default: ""
      github-release:
        description: Upload to the calling repository's release with this tag. The caller grants `contents` write access.
        type: string
        default: ""
      provenance:
        description: Attest how each file was built. The caller grants `id-token` and `attestations` write access.
        type: boolean
        default: false
      dry-run:
        description: Make every check, and publish nothing.
        type: boolean
        default: false
    secrets:
      checkout-token:
        description: A token that can read the repository and its private submodules.
      registry-user:
        description: The registry's user. Defaults to the one who started the run.
      registry-password:
        description: The registry's password or token.
      nuget-password:
        description: The password or token of a private feed, whose user may stand in its URL
      nuget-api-key:
        description: The feed's API key.
      pypi-password:
        description: The index's token, or the password of the user in its URL.
      npm-token:
        description: The npm registry's token.
      sign-key:
        description: The text of a minisign secret key. Without it, the index is not signed.
      sign-password:
        description: That key's password.
      # An environment's secret replaces the caller's of the same name, and that name cannot have a hyphen.
      SIGN_KEY:
        description: sign-key, where sign-environment holds it.
      SIGN_PASSWORD:
        description: sign-password, where sign-environment holds it.
      SIGN_SECRETS:
        description: Variables for the configuration's `sign` command, as one NAME=value on each line.
    outputs:
      artifact:
        description: The artifact that holds the release as a folder to serve.
        value: ggmlpack-release

defaults:
  run:
    shell: bash

env:
  CGO_ENABLED: "0"
  COMMAND: ${{ inputs.ggmlpack }}
  CONFIG: ${{ inputs.config }}
  GGMLPACK_VERSION: ${{ inputs.version }}
  # These hosts get the password, in the steps that are given it.
  GGMLPACK_REGISTRY: ${{ inputs.cache }} ${{ inputs.oci }} ${{ inputs.image }}
  GGMLPACK_REGISTRY_USER: ${{ secrets.registry-user || github.actor }}
  # Windows would check the source out with CRLF, and its shards would then be of another source than the rest.
  GIT_CONFIG_COUNT: "3"
  GIT_CONFIG_KEY_0: core.autocrlf
  GIT_CONFIG_VALUE_0: "false"
  GIT_CONFIG_KEY_1: core.eol
  GIT_CONFIG_VALUE_1: lf
  GIT_CONFIG_KEY_2: core.longpaths
  GIT_CONFIG_VALUE_2: "true"

# A job that names no permissions has what the caller grants. Naming one that the caller lacks would fail the whole run,
# and naming fewer would take `packages` from a caller whose registry password is the job's token.
jobs:
  plan:
    runs-on: ${{ fromJSON(inputs.runners)['ubuntu-24.04'] || 'ubuntu-24.04' }}
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      device-code: ${{ steps.plan.outputs.device-code }}
    steps:
      - &checkout
        uses: actions/checkout@v7
        with:
          token: ${{ secrets.checkout-token || github.token }}
          submodules: ${{ inputs.submodules }}
          fetch-depth: ${{ inputs.fetch-depth }}
          persist-credentials: false
      - &setup-go
        uses: actions/setup-go@v7
        with:
          go-version: ${{ inputs.go-version }}
          cache: false
      - &setup-micromamba
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - &install
        run: go install "$COMMAND"
      - if: inputs.prepare != ''
        env:
          CELLS: ""
          PREPARE: ${{ inputs.prepare }}
        run: bash -- "$PREPARE"
      - id: plan
        name: Plan
        env:
          # A private repository's standard runner has two threads of one core, where a public one's has two cores.
          MINUTES: ${{ github.event.repository.private && 400 || 600 }}
          RUNNERS: ${{ inputs.runners }}
          SELECTORS: ${{ inputs.selectors }}
          SHARDS: ${{ inputs.shards }}
          TAG: ${{ inputs.github-release }}
        run: |
          matrix=$(ggmlpack matrix --github --config="$CONFIG" --shards="$SHARDS" --shard-minutes="$MINUTES" -- "$SELECTORS")
          # A runner for one of the shard's backends comes before a runner for its system.
          matrix=$(jq -c --argjson runners "$RUNNERS" '
            def backends: .cells | split(" ")[] | split("/")[:2] | join("/");
            .include[] |= . + {runs_on: first($runners[backends, .runner] // .runner)}' <<< "$matrix")
          device_code=$(jq -c '[.include[] | .device_code[]? + {runs_on}]' <<< "$matrix")
          printf '%s\n' "matrix=$matrix" "device-code=$device_code" >> "$GITHUB_OUTPUT"
          if [[ -n $TAG && $matrix == *linux-x64/hip* && ($matrix == *'"rocm"'* || -n $ROCM_PATH) ]]; then
            echo "::warning::With gfx908, gfx90a and gfx942, AMD's runtime may be over the 2 GiB that a GitHub" \
              "release takes, and nothing is then published. Leave those out of gpu-targets, or publish elsewhere."
          fi

  # Each right is tried now, and not first after hours of compiling.
  access:
    runs-on: &publisher ${{ fromJSON(inputs.runners).publish || fromJSON(inputs.runners)['ubuntu-24.04'] || 'ubuntu-24.04' }}
    steps:
      - *checkout
      - *setup-go
      - *install
      - &destinations
        name: List the destinations
        env:
          BASE: ${{ inputs.base }}
          IMAGE: ${{ inputs.image }}
          OCI: ${{ inputs.oci }}
          NPM: ${{ inputs.npm }}
          NUGET: ${{ inputs.nuget }}
          PYPI: ${{ inputs.pypi }}
        run: |
          if [[ -n $IMAGE && (-z $BASE || ${IMAGE#oci://} = "${OCI#oci://}") || -z $IMAGE && -n $BASE ]]; then
            echo "::error::image and base go together, and image needs another repository or tag than oci."
            exit 1
          fi
          destinations=(${OCI:+"oci://${OCI#oci://}"} ${IMAGE:+"oci://${IMAGE#oci://}"})
          destinations+=(${NUGET:+"nuget+${NUGET#nuget+}"} ${PYPI:+"pypi+${PYPI#pypi+}"} ${NPM:+"npm+${NPM#npm+}"})
          echo "DESTINATIONS=${destinations[*]}" >> "$GITHUB_ENV"
      - name: Try the right to publish
        env:
          GGMLPACK_REGISTRY_PASSWORD: ${{ secrets.registry-password }}
          NPM_TOKEN: ${{ secrets.npm-token }}
          NUGET_API_KEY: ${{ secrets.nuget-api-key }}
          NUGET_PASSWORD: ${{ secrets.nuget-password }}
          TWINE_PASSWORD: ${{ secrets.pypi-password }}
        run: |
          read -ra destinations <<< "$DESTINATIONS"
          if [ ${#destinations[@]} != 0 ]; then ggmlpack access -- "${destinations[@]}"; fi
      - name: Try the right to write the cache
        if: inputs.cache != ''
        env:
          CACHE: ${{ inputs.cache }}
          GGMLPACK_REGISTRY_PASSWORD: ${{ secrets.registry-password }}
        run: |
          ggmlpack access "oci://${CACHE#oci://}" ||
            echo "::warning::The cache cannot be written, so the next run will compile all of this again."
      - name: Try the right to make a release
        if: inputs.github-release != ''
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ inputs.github-release }}
        run: |
          # This call needs the same permission as a release, and stores nothing.
          if ! gh api --silent "repos/$GH_REPO/releases/generate-notes" -f tag_name="$TAG" -f target_commitish="$GITHUB_SHA"; then
            echo "::error::github-release needs the calling job to grant 'contents: write'."
            exit 1
          fi
      - name: Try the right to attest
        if: inputs.provenance && !inputs.dry-run
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          # An empty attestation is never stored. Only a token without the right is told 403.
          answer=$(gh api --method POST "repos/$GH_REPO/attestations" 2>&1) || true
          if [[ -z $ACTIONS_ID_TOKEN_REQUEST_URL || $answer == *'HTTP 403'* ]]; then
            echo "::error::provenance needs the calling job to grant 'id-token: write' and 'attestations: write'."
            exit 1
          fi

  # A module with too many GPU targets for one job has them compiled here, a few on each machine.
  device-code:
    name: ${{ matrix.gpu_targets }}
    needs: [plan, access]
    if: needs.plan.outputs.device-code != '[]'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.device-code) }}
    runs-on: ${{ matrix.runs_on }}
    steps:
      # GitHub promises 14 GB of free disk. These parts of its image give about as much again.
      - &make-room
        name: Make room on the disk
        if: runner.environment == 'github-hosted' && runner.os == 'Linux'
        env:
          MATRIX: ${{ toJSON(matrix) }}
        run: |
          sudo rm -rf /usr/local/.ghcup /usr/share/swift /opt/hostedtoolcache/CodeQL
          if [[ $MATRIX != *android-ndk* ]]; then sudo rm -rf "$ANDROID_HOME"; fi
      - *checkout
      - *setup-go
      - *setup-micromamba
      - *install
      - &prepare
        if: inputs.prepare != ''
        env:
          CELLS: ${{ matrix.cells }}
          PREPARE: ${{ inputs.prepare }}
        run: bash -- "$PREPARE"
      # The locked ROCm comes from Debian's archive, which Ubuntu's apt does not know. Debian's image does.
      - &debian-mirror
        name: Find a mirror of Debian
        if: runner.os == 'Linux'
        env:
          CELLS: ${{ matrix.cells }}
        run: |
          if [[ $CELLS == */hip/* && -z $GGMLPACK_DEBIAN_MIRROR ]] && ! grep -qx ID=debian /etc/os-release; then
            mirror=$(docker run --rm debian:trixie-slim sed -n '/^URIs: /{s///p;q}' /etc/apt/sources.list.d/debian.sources)
            echo "GGMLPACK_DEBIAN_MIRROR=$mirror" >> "$GITHUB_ENV"
          fi
      - id: build
        name: Build
        env: &device-code-variables
          CACHE: ${{ inputs.cache }}
          CELLS: ${{ matrix.cells }}
          GGMLPACK_CACHE: ${{ runner.temp }}/ggmlpack
          GGMLPACK_REGISTRY_PASSWORD: ${{ secrets.registry-password }}
          TARGETS: ${{ matrix.gpu_targets }}
        run: |
          ggmlpack build --strict --no-sign --config="$CONFIG" --gpu-targets="$TARGETS" --out="$RUNNER_TEMP/unused" \
            ${CACHE:+"--cache-from=oci://${CACHE#oci://}"} -- "$CELLS"
      - uses: actions/upload-artifact@v6
        with:
          name: ggmlpack-device-code-${{ matrix.name }}
          path: ${{ runner.temp }}/ggmlpack/parts
          include-hidden-files: true
          overwrite: true
          retention-days: 7
      # The same build again compiles nothing. It comes after the upload, so a cache that fails or hangs costs no result.
      - name: Write the cache
        if: &write-cache ${{ !cancelled() && inputs.cache != '' && steps.build.outcome != 'skipped' }}
        continue-on-error: true
        timeout-minutes: 30
        env: *device-code-variables
        run: |
          ggmlpack build --strict --no-sign --config="$CONFIG" --gpu-targets="$TARGETS" --out="$RUNNER_TEMP/unused" \
            --cache-to="oci://${CACHE#oci://}" -- "$CELLS"

  build:
    name: ${{ matrix.name }} on ${{ matrix.runner }}
    needs: [plan, access, device-code]
    # A job is skipped whenever one before it was, unless it says otherwise.
    if: >-
      !cancelled() && needs.plan.result == 'success' && needs.access.result == 'success' &&
      contains(fromJSON('["success", "skipped"]'), needs.device-code.result)
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.runs_on }}
    steps:
      - *make-room
      - *checkout
      - *setup-go
      - *setup-micromamba
      - *install
      - id: setup
        name: Install the SDKs that the lock lacks
        if: inputs.install-sdks && matrix.setup != ''
        timeout-minutes: 45
        env:
          SETUP: ${{ matrix.setup }}
          NDK_VERSION: 27.2.12479018
          ROCM_VERSION: 7.2.1
          ROCM_IMAGE_SHA256: fe29799baf7b8db986a707110c15579dc0fb6e39d48973fbb82dfc33a0c7e179
          HIP_SDK_URL: https://download.amd.com/developer/eula/rocm-hub/AMD-Software-PRO-Edition-26.Q1-Win11-For-HIP.exe
          HIP_SDK_SHA256: f9e1fd7ae6004ce448ef39dcac2c3b45fed741f2d83210259bfda61b86f78f84
          ONEAPI_URL: https://registrationcenter-download.intel.com/akdlm/IRC_NAS/b60765d1-2b85-4e85-86b6-cb0e9563a699/intel-deep-learning-essentials-2025.3.3.18_offline.exe
        run: |
          cd "$RUNNER_TEMP"
          download() { curl --fail --silent --show-error --location --retry 5 --output installer.exe "$1"; }
          for sdk in $SETUP; do
            case $sdk in
            android-ndk)
              "$ANDROID_HOME/cmdline-tools/latest/bin/sdkmanager" --install "ndk;$NDK_VERSION"
              echo "ANDROID_NDK_HOME=$ANDROID_HOME/ndk/$NDK_VERSION" >> "$GITHUB_ENV"
              ;;
            rocm)
              # AMD's image holds the compiler, and knows where the libraries of the same version are.
              image=rocm/dev-ubuntu-24.04@sha256:$ROCM_IMAGE_SHA256
              docker run --rm --volume /opt:/out "$image" sh -c \
                "apt-get update && apt-get install -y --no-install-recommends hipblas-dev rocblas-dev && cp -a /opt/rocm-$ROCM_VERSION /out"
              docker rmi "$image"
              sudo apt-get update
              sudo apt-get install -y --no-install-recommends libdrm-dev libelf-dev libnuma-dev
              echo "ROCM_PATH=/opt/rocm-$ROCM_VERSION" >> "$GITHUB_ENV"
              ;;
            hip-sdk)
              download "$HIP_SDK_URL"
              sha256sum --check <<< "$HIP_SDK_SHA256 *installer.exe"
              ./installer.exe -install
              ;;
            oneapi)
              download "$ONEAPI_URL"
              ./installer.exe -s -x -f oneapi
              oneapi/bootstrapper.exe -s --action install --eula=accept -p=NEED_VS2022_INTEGRATION=0 \
                --components=intel.oneapi.win.cpp-dpcpp-common:intel.oneapi.win.dnnl:intel.oneapi.win.mkl.devel:intel.oneapi.win.tbb.devel
              ;;
            *)
              echo "this workflow cannot install $sdk; call the workflow of the same version as the command" >&2
              exit 1
              ;;
            esac
            rm -rf installer.exe oneapi
          done
      - *prepare
      - *debian-mirror
      - if: matrix.device_code
        uses: actions/download-artifact@v7
        with:
          pattern: ggmlpack-device-code-${{ matrix.name }}-*
          path: ${{ runner.temp }}/ggmlpack/parts
          merge-multiple: true
      - id: build
        name: Build
        env: &build-variables
          CACHE: ${{ inputs.cache }}
          CELLS: ${{ matrix.cells }}
          GGMLPACK_CACHE: ${{ runner.temp }}/ggmlpack
          GGMLPACK_REGISTRY_PASSWORD: ${{ secrets.registry-password }}
          TOOLCHAIN: ${{ matrix.toolchain }}
        run: |
          ggmlpack build --strict --no-sign --config="$CONFIG" --toolchain="$TOOLCHAIN" --out="$RUNNER_TEMP/shard" \
            ${CACHE:+"--cache-from=oci://${CACHE#oci://}"} -- "$CELLS"
      - uses: actions/upload-artifact@v6
        with:
          name: ggmlpack-${{ matrix.name }}
          path: ${{ runner.temp }}/shard
          # The symbols are in .symbols.
          include-hidden-files: true
          compression-level: 0
          overwrite: true
          retention-days: 7
      - name: Write the cache
        if: *write-cache
        continue-on-error: true
        timeout-minutes: 30
        env: *build-variables
        run: |
          ggmlpack build --strict --no-sign --config="$CONFIG" --toolchain="$TOOLCHAIN" --out="$RUNNER_TEMP/shard" \
            --cache-to="oci://${CACHE#oci://}" -- "$CELLS"

  # Only this job has the keys, and it runs nothing that was built. Its scripts must work on Windows and macOS too.
  sign:
    needs: build
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ${{ fromJSON(inputs.runners).sign || fromJSON(inputs.runners)['ubuntu-24.04'] || 'ubuntu-24.04' }}
    environment: ${{ inputs.sign-environment }}
    steps:
      - *make-room
      - *checkout
      - *setup-go
      - *install
      - uses: actions/download-artifact@v7
        with:
          pattern: ggmlpack-shard-*
          path: ${{ runner.temp }}/shards
      # Shards share their platform's core, so they are merged before a signature makes each copy different.
      - name: Merge
        run: |
          cd "$RUNNER_TEMP"
          # A lone artifact is unpacked without a folder of its own.
          if [ -e shards/index.json ]; then ggmlpack merge merged shards; else ggmlpack merge merged shards/*; fi
          rm -r shards
      - name: Set the variables in SIGN_SECRETS
        env:
          SIGN_SECRETS: ${{ secrets.SIGN_SECRETS }}
        run: |
          while IFS= read -r line; do
            line=${line%$'\r'}
            if [[ $line =~ ^[[:space:]]*(#|$) ]]; then continue; fi
            if ! [[ $line =~ ^[A-Za-z_][A-Za-z0-9_]*= ]]; then
              echo "::error::Each line of SIGN_SECRETS must be NAME=value. Give a file as one line of base64."
              exit 1
            fi
            # GitHub hides each whole line, but not the value alone.
            value=${line#*=}
            if [ -n "$value" ]; then echo "::add-mask::${value//%/%25}"; fi
            printf '%s\n' "$line" >> "$GITHUB_ENV"
          done <<< "$SIGN_SECRETS"
      - if: inputs.prepare-sign != ''
        env:
          PREPARE: ${{ inputs.prepare-sign }}
        run: bash -- "$PREPARE"
      - id: sign
        name: Sign the binaries and the index
        env:
          ENVIRONMENT: ${{ inputs.sign-environment }}
          GGMLPACK_SIGN_KEY: ${{ secrets.SIGN_KEY || secrets.sign-key }}
          GGMLPACK_SIGN_PASSWORD: ${{ secrets.SIGN_PASSWORD || secrets.sign-password }}
        run: |
          ggmlpack sign --config="$CONFIG" --binaries --if-any "$RUNNER_TEMP/merged"
          if [[ -n $ENVIRONMENT && -z $GGMLPACK_SIGN_KEY ]]; then
            echo "::warning::The index is not signed. The environment's SIGN_KEY arrives only if the caller passes that name."
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ggmlpack-merged
          path: ${{ runner.temp }}/merged
          include-hidden-files: true
          compression-level: 0
          overwrite: true
          retention-days: 7

  publish:
    needs: sign
    if: ${{ !cancelled() && needs.sign.result == 'success' }}
    runs-on: *publisher
    steps:
      - *make-room
      - *checkout
      - *setup-go
      - *install
      - uses: actions/download-artifact@v7
        with:
          name: ggmlpack-merged
          path: ${{ runner.temp }}/merged
      - name: Install wine, if the release has Windows programs for `smoke` to run
        if: runner.environment == 'github-hosted'
        run: |
          programs='any(.parts[]; .platform == "win-x64" and .variant == "programs")'
          if [ "$(jq "$programs" "$RUNNER_TEMP/merged/index.json")" = true ]; then
            sudo apt-get update
            sudo apt-get install -y --no-install-recommends wine wine64
          fi
      - if: inputs.prepare-publish != ''
        env:
          PREPARE: ${{ inputs.prepare-publish }}
        run: bash -- "$PREPARE"
      # The smoke commands run here, in a step that has no login.
      - id: pack
        name: Audit, run the smoke commands and pack
        run: |
          merged=$RUNNER_TEMP/merged
          packed=$RUNNER_TEMP/packed
          site=$RUNNER_TEMP/site
          # Hard links keep each archive on the disk once: publish copies only what the folder lacks.
          cp -al "$merged" "$packed"
          ggmlpack pack --config="$CONFIG" "$packed" --format=tar
          mkdir "$site"
          find "$packed" -maxdepth 1 \( -name '*.tgz' -o -name '*.tar.gz' -o -name '*.zip' \) -exec ln -t "$site" {} +
          ggmlpack publish --config="$CONFIG" --no-smoke "$packed" "$site"
          if [ -d "$merged/.symbols" ]; then
            ggmlpack pack --config="$CONFIG" "$merged" --format=symbols --out="$RUNNER_TEMP/symbols"
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: ggmlpack-symbols
          path: ${{ runner.temp }}/symbols
          include-hidden-files: true
          if-no-files-found: ignore
          overwrite: true
      - uses: actions/upload-artifact@v6
        with:
          name: ggmlpack-release
          path: ${{ runner.temp }}/site
          compression-level: 0
          overwrite: true
      - name: Check the limits of a GitHub release
        if: inputs.github-release != ''
        run: ggmlpack publish --config="$CONFIG" --no-smoke --dry-run --limits=github-release "$RUNNER_TEMP/packed" "$RUNNER_TEMP/site"
      # The job after this one runs the same script to upload.
      - name: Check that the GitHub release has no other files of these names
        if: inputs.github-release != ''
        env:
          CHECK_ONLY: "true"
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ inputs.github-release }}
        run: &github-release |
          cd "$RUNNER_TEMP/site"
          # This tells our own draft, which a cut run may have left, from one that somebody is still writing.
          mark='<!-- made by ggmlpack -->'
          if ! release=$(gh release view --json assets,body,isDraft -- "$TAG" 2> ../error); then
            grep -q 'release not found' ../error || { cat ../error >&2; exit 1; }
            if [ "$CHECK_ONLY" = true ]; then exit; fi
            gh release create --draft --target "$GITHUB_SHA" --title "$TAG" --notes "$mark" -- "$TAG"
            release=$(jq -n --arg body "$mark" '{assets: [], body: $body, isDraft: true}')
          fi
          files=()
          indexes=()
          for file in *; do
            there=$(jq -r --arg name "$file" '.assets[] | select(.name == $name and .state == "uploaded") | .digest // "unknown"' <<< "$release")
            if [[ -z $there && $file == *index.json ]]; then
              indexes+=("$file")
            elif [ -z "$there" ]; then
              files+=("$file")
            elif [ "$there" != "sha256:$(sha256sum < "$file" | cut -c1-64)" ]; then
              echo "::error::The release $TAG has another $file, which is never replaced. Give this version a tag of its own."
              exit 1
            fi
          done
          if [ "$CHECK_ONLY" = true ]; then exit; fi
          # Each command costs three more of the token's 1,000 calls an hour, so there are only two.
          # The index goes last, so that it never names a missing file. --clobber only clears an upload that was cut.
          if [ ${#files[@]} != 0 ]; then gh release upload --clobber -- "$TAG" "${files[@]}"; fi
          if [ ${#indexes[@]} != 0 ]; then gh release upload --clobber -- "$TAG" "${indexes[@]}"; fi
          if [ "$(jq --arg mark "$mark" '.isDraft and (.body | contains($mark))' <<< "$release")" = true ]; then
            gh release edit --draft=false -- "$TAG"
          fi
      - if: inputs.provenance && !inputs.dry-run
        uses: actions/attest-build-provenance@v4
        with:
          subject-path: ${{ runner.temp }}/site/*
      # The artifacts have these, and packages need the room.
      - name: Delete the archives
        run: rm -rf "$RUNNER_TEMP"/{packed,site,symbols}
      - *destinations
      - id: publish
        name: Check every destination, and then publish
        env:
          BASE: ${{ inputs.base }}
          DRY_RUN: ${{ inputs.dry-run }}
          ENTRYPOINT: ${{ inputs.entrypoint }}
          GGMLPACK_REGISTRY_PASSWORD: ${{ secrets.registry-password }}
          IMAGE: ${{ inputs.image }}
          NPM_TOKEN: ${{ secrets.npm-token }}
          NUGET_API_KEY: ${{ secrets.nuget-api-key }}
          NUGET_PASSWORD: ${{ secrets.nuget-password }}
          PYPI_MAX_SIZE: ${{ inputs.pypi-max-size }}
          TWINE_PASSWORD: ${{ secrets.pypi-password }}
        run: |
          # Each destination has a command of its own, since flags differ and the disk holds only one kind of package.
          read -ra destinations <<< "$DESTINATIONS"
          read -ra bases <<< "${BASE//$'\n'/ }"
          publish() {
            for destination in "${destinations[@]}"; do
              flags=("$@")
              case $destination in
              "oci://${IMAGE#oci://}") flags+=("${bases[@]/#/--base=}" --entrypoint="$ENTRYPOINT") ;;
              pypi+*) flags+=(--max-size="$PYPI_MAX_SIZE") ;;
              esac
              ggmlpack publish --config="$CONFIG" --no-smoke "${flags[@]}" "$RUNNER_TEMP/merged" "$destination"
            done
          }
          publish --dry-run=true
          if [ "$DRY_RUN" != true ]; then publish --dry-run=false; fi

  github-release:
    needs: publish
    if: ${{ !cancelled() && needs.publish.result == 'success' && inputs.github-release != '' && !inputs.dry-run }}
    runs-on: *publisher
    steps:
      - *make-room
      - uses: actions/download-artifact@v7
        with:
          name: ggmlpack-release
          path: ${{ runner.temp }}/site
      - name: Upload the files that the release lacks
        env:
          CHECK_ONLY: "false"
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ inputs.github-release }}
        run: *github-release
