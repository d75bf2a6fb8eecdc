"""Running and training neural networks: devices, pretrained weights, layers and the training loop."""
