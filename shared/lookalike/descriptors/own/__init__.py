"""Descriptors made of the owner's own ONNX models. See docs/reference/models.md."""
