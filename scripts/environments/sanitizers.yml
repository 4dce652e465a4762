# What scripts/build-sanitized compiles with. GCC has no libFuzzer.
name: sanitizers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22
  - compiler-rt=22
  - llvm-tools-22=22
