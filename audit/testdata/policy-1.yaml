format: 1
baseline: [debian-12, macos=14]
accept:
  - rule: missing-library
    name: libz.so.1
    file: lib/*.so
    reason: Every supported system has zlib.
