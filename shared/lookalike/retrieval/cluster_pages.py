"""Which rows are in which cluster, laid out so that a cluster can be read in a few long runs."""

import numpy as np

from lookalike.arrays import Mask, Rows
from lookalike.retrieval.growing import with_room

PAGE = 64


class ClusterPages:
    """Gives each row a slot in a page of `PAGE` slots. A page belongs to one cluster.

    A removed row leaves its slot empty until the index is next rebuilt.
    """

    def __init__(self, cluster_count: int) -> None:
        self.sizes = np.zeros(cluster_count, np.int64)
        self.page_count = 0
        self.cluster_of_page = np.zeros(0, np.int64)
        self.row_of_slot = np.zeros(0, np.int32)  # -1 where empty
        self.slot_of_row = np.zeros(0, np.int32)
        self._next_slot = np.zeros(cluster_count, np.int64)  # at a page's start: needs a new page

    def add(self, rows: Rows, clusters: Rows) -> Rows:
        """Place new, distinct rows. -> their slots."""
        order = np.argsort(clusters, kind="stable")
        joined, starts, counts = np.unique(clusters[order], return_index=True, return_counts=True)
        next_slots = self._next_slot[joined]
        free = -next_slots % PAGE
        new_pages = -((free - counts) // PAGE)
        first_new_slots = (self.page_count + np.cumsum(new_pages) - new_pages) * PAGE
        self._open_pages(np.repeat(joined, new_pages))

        # Each cluster's newcomers fill its open page, and then its new pages.
        group = np.repeat(np.arange(len(joined)), counts)
        turn = np.arange(len(rows)) - starts[group]
        ordered = turn + np.where(
            turn < free[group], next_slots[group], (first_new_slots - free)[group]
        )
        self._next_slot[joined] = ordered[starts + counts - 1] + 1
        self.sizes[joined] += counts

        slots = np.empty(len(rows), np.int64)
        slots[order] = ordered
        self.slot_of_row = with_room(self.slot_of_row, int(rows.max()) + 1)
        self.slot_of_row[rows] = slots
        self.row_of_slot[slots] = rows
        return slots

    def remove(self, rows: Rows) -> None:
        """Empty the slots of distinct rows that have one."""
        slots = self.slot_of_row[rows]
        self.row_of_slot[slots] = -1
        np.subtract.at(self.sizes, self.cluster_of_page[slots // PAGE], 1)

    def gather(self) -> Rows:
        """Move each cluster's pages together. -> the former number of each page."""
        order = np.argsort(self.cluster_of_page[: self.page_count], kind="stable")
        first_slots = np.argsort(order) * PAGE
        self.cluster_of_page = self.cluster_of_page[order]
        self.row_of_slot = self.row_of_slot[(order[:, None] * PAGE + np.arange(PAGE)).ravel()]
        taken = np.flatnonzero(self.row_of_slot >= 0)
        self.slot_of_row[self.row_of_slot[taken]] = taken
        is_open = self._next_slot % PAGE > 0
        slots = self._next_slot[is_open]
        self._next_slot[is_open] = first_slots[slots // PAGE] + slots % PAGE
        return order

    def pages_of(self, clusters: Mask) -> Rows:
        return np.flatnonzero(clusters.take(self.cluster_of_page[: self.page_count]))

    def slots_of(self, clusters: Mask) -> Rows:
        """Every slot of these clusters, the empty ones included."""
        return (self.pages_of(clusters)[:, None] * PAGE + np.arange(PAGE)).ravel()

    def _open_pages(self, clusters: Rows) -> None:
        start, self.page_count = self.page_count, self.page_count + len(clusters)
        self.cluster_of_page = with_room(self.cluster_of_page, self.page_count)
        self.cluster_of_page[start : self.page_count] = clusters
        self.row_of_slot = with_room(self.row_of_slot, self.page_count * PAGE, -1)
