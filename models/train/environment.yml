name: rallybox-train
channels: [conda-forge]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13
  - torchvision
  - timm=1.0
  - transformers=5
  - onnx
  - scipy
  - pip
  - pip:
      - opencv-python-headless==5.1.0.95
