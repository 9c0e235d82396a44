"""TensorFlow's tensors."""
