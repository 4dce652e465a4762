# The shells whose completions are tested, beside the system's bash.
name: shells
channels:
  - conda-forge
  - nodefaults
dependencies:
  - fish=4
  - zsh=5
