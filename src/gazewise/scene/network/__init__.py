"""The default method: a small convolutional network, and exact inference on the chain."""
