"""Filters, orders, counts, text matches and relevance, on arrays. See docs/methods/finding.md."""
