# For the top of a whisper.cpp checkout, as ggmlpack.yaml.
# Not run: check the targets' names against your version.
name: whisper
source: .
platforms: [linux-x64, linux-arm64, win-x64]
backends: [cpu, vulkan]

project:
  libraries: whisper
  programs: whisper-cli
  headers: include/whisper.h

cmake:
  WHISPER_BUILD_TESTS: OFF

# An application can then load this beside a llama.cpp that has another ggml.
library-prefix: whisper
