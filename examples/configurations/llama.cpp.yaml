# For the top of a llama.cpp checkout, as ggmlpack.yaml.
# Not run: it is written from llama.cpp's CMake files. Check the targets' names against your version.
name: llama
source: .
platforms: [linux-x64, win-x64]
backends: [cpu, vulkan]

project:
  libraries: [llama, mtmd]
  programs: [llama-cli, llama-server]
  headers: [include/*.h, tools/mtmd/mtmd*.h]

cmake:
  LLAMA_BUILD_TESTS: OFF
  LLAMA_BUILD_EXAMPLES: OFF
  # No bundle can count on the host's OpenSSL.
  LLAMA_OPENSSL: OFF
  # The web page would be downloaded during the build.
  LLAMA_BUILD_UI: OFF

# LLamaSharp needs these bundles: ggmlpack pack dist --format nuget --layout llamasharp
linked: true
