# What scripts/fuzz compiles with. GCC has no libFuzzer.
name: fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22
  - compiler-rt=22
