# For the top of a llama.cpp checkout, as ggmlpack.yaml. Written for llama.cpp 0.5.0.
name: llama
# The count of commits needs a full clone, or one of a tag such as b6123.
version: b{build}
source: .
platforms: [linux-x64, win-x64]
backends: [cpu, vulkan]
# If you add cuda to the backends, a first start will not wait for cuBLAS.
cublas: on-demand

project:
  libraries: [llama, mtmd]
  programs: [llama-cli, llama-server]
  headers: [include/*.h, tools/mtmd/mtmd.h, tools/mtmd/mtmd-helper.h]
  data: grammars/*.gbnf
  openssl: true
  cmake:
    # The server's web page would be downloaded during the build.
    LLAMA_USE_PREBUILT_UI: OFF

# To give the server a web page, name a folder that holds a built one.
# add:
#   tools/ui/dist: ../web-page

smoke:
  - run: llama-cli --version
  # With a small chat model at hand:
  # - run: [llama-cli, -m, ../small.gguf, -p, "What is the capital of France?", -n, 12, --temp, 0, --single-turn]
  #   expect: Paris

# LLamaSharp needs these bundles: ggmlpack pack dist --format nuget --layout llamasharp
linked: true
