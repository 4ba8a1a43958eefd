"""Duplicates as their owner deals with them. See docs/reference/duplicates.md.

The clusterer stores verdicts on pairs. `grouping` and `families` make groups of them, `overview`
keeps those current, `advice` says what may go, and `settling` and `dismissals` act.
"""
