# The last ingestr whose PyPI package holds the program; later ones download it from GitHub.
name: bench-ingestr
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - ingestr==1.1.22
