# What the steps need under `snakemake --sdm conda`. mtmkl itself comes from beside the Snakefile.
# For pretrained models, add pytorch, torchvision, timm and transformers.
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - charset-normalizer>=3.4
  - defusedxml>=0.7.1
  - fonttools>=4.55
  - h5py>=3.12
  - highspy>=1.11
  - jinja2>=3.1
  - jsonschema>=4.20
  - liac-arff>=2.5
  - matplotlib-base>=3.10
  - networkx>=3.4
  - numba>=0.61
  - numpy>=2.1
  - openpyxl>=3.1
  - pandas>=2.2.3
  - pillow>=11.3
  - pooch>=1.8
  - psutil>=6.0
  - pyarrow>=17
  - pyyaml>=6.0.2
  - scikit-learn>=1.6
  - scipy>=1.15
  - tqdm>=4.66
