# Every key of format 1. Files like this one must stay readable: add a sample, do not edit this one.
format: 1
name: acme-ggml
version: 12.10
ggml: ">=0.24 <2"
source: third_party/ggml
patches:
  - patches/0001-names.patch
toolchain: system
platforms: [linux-x64, win-x64]
backends: [cpu, cuda, vulkan, hip]
levels: [x64, haswell, zen4]
exclude:
  - cells: [win-x64/hip, "*/cuda12"]
    reason: No customer has asked for it
gpu-targets:
  cuda: [86, 90-real]
  cuda13: [120a-real]
  hip: gfx1100
defines:
  GGML_MAX_NAME: 128
cmake:
  GGML_LTO: ON
  GGML_CUDA_GRAPHS: off
overrides:
  - cells: "*/cuda*"
    cmake:
      GGML_CUDA_GRAPHS: ON
      GGML_CUDA_FA_QUANTS: [f16-f16, q8_0-q8_0]
sign: [./sign.sh, --in-place, "{file}"]
audit:
  policy: audit-policy.yaml
nuget:
  prefix: Acme.Ggml
  authors: [Acme Café]
  description: ggml for Acme's products
  max-package-size: 200MiB
