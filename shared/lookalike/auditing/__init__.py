"""What may be wrong with a set of labelled pictures. See docs/methods/audit.md."""
