"""How good each descriptor is on a labelled folder. See docs/reference/evaluate.md."""
