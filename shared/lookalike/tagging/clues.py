"""The clues to each shortlisted tag, from which the calibrator gives its probability.

A clue is (b, c), or anything that broadcasts to it. None depends on which tag it is about, or on
a descriptor's scale. A bearer is one of a picture's nearest examples that has the tag.
"""

from functools import cached_property

import numpy as np
from scipy.special import expit

from lookalike.arrays import Floats
from lookalike.tagging.neighbourhood import FAR, SAME
from lookalike.tagging.shortlist import PLAIN_FIT, Shortlist, belief, share, total

Clues = dict[str, Floats]


def clues_to(shortlist: Shortlist) -> Clues:
    return _Reading(shortlist).clues()


class _Reading:
    def __init__(self, listed: Shortlist) -> None:
        self._listed, self._near = listed, listed.near
        self._labels, self._bearers = listed.labels, listed.bearers
        self._distances = np.where(self._near.teaches, self._near.distances, np.inf)

    def clues(self) -> Clues:
        of_names = self._of_names() if self._listed.names else {}
        of_examples = self._of_distances() | self._of_regression() | self._of_partial_tagging()
        return self._of_collection() | of_examples | self._of_outing() | of_names

    @cached_property
    def _votes(self) -> Floats:
        """(b, k): the nearest few examples share nearly all of 1."""
        nearest = np.minimum(self._distances.min(axis=1, keepdims=True), 1e3)
        votes = (nearest / self._distances) ** 8
        return share(votes, votes.sum(axis=1, keepdims=True))

    def _of_collection(self) -> Clues:
        near, usual = self._near, self._near.examples.usual_distance
        return {
            "examples": np.log1p(self._listed.examples),
            "examples_of_tag": np.log1p(self._listed.counts),
            "rate_of_tag": np.sqrt(share(self._listed.counts, self._listed.examples)),
            "collection_size": np.log1p(np.float32(near.background.shape[1])),
            "variety_is_known": np.float32(usual is not None),
            # A model's distances mean something even in a narrow collection.
            "variety": near.scale[:, None] / usual - 1 if usual else np.float32(0),
            "crowd_distance": near.crowd_distance[:, None],
        }

    def _of_distances(self) -> Clues:
        near, bears = self._near, self._labels > 0
        distances = self._distances[:, :, None]
        nearest = np.minimum(distances.min(axis=1), FAR)
        of_bearers = np.where(bears, distances, np.inf)
        first = of_bearers.argmin(axis=1)
        bearer = np.minimum(of_bearers.min(axis=1), 10 * FAR)
        bearer[self._bearers == 0] = FAR
        rival = np.where(bears, np.inf, distances).min(axis=1)
        rival = np.where(np.isfinite(rival), rival, np.maximum(bearer, FAR))
        # Many untagged pictures nearer than any bearer mark a subject that nobody has tagged.
        nearer = np.array([*map(np.searchsorted, near.background, bearer * 0.999, strict=True)])
        from_first = np.take_along_axis(near.between, first[:, None], axis=2)
        is_fellow = bears & (np.arange(bears.shape[1])[:, None] != first[:, None])
        fellow = np.sqrt(np.where(is_fellow, from_first, FAR**2).min(axis=1)).clip(SAME)
        return {
            "nearest_example": nearest,
            "nearest_bearer": np.minimum(bearer, FAR),
            "bearer_over_nearest": np.log(bearer / nearest),
            "rival_over_bearer": np.tanh(2 * np.log(rival / bearer)),
            "pictures_nearer": np.log((nearer + 0.5) / (near.background.shape[1] + 1)),
            "bearer_over_its_fellow": np.tanh(2 * np.log(bearer / fellow)) * (self._bearers > 1),
            "bearers_nearby": np.log1p(self._bearers),
            "vote": np.sqrt(np.vecmat(self._votes, self._labels)),
        }

    def _of_regression(self) -> Clues:
        near, labels = self._near, self._labels
        score = np.vecmat(near.weights, labels)
        held_out = self._held_out(labels)
        hits = (held_out * labels).sum(axis=1)
        usual = share(hits, self._bearers)
        firsts = np.take_along_axis(labels, held_out.argmax(axis=2)[:, :, None], axis=2)
        # Examples whose other tags are likely here too: tags come in sets.
        kinship = np.matvec(labels, score)[:, :, None] - labels * score[:, None]
        kin = np.exp(3 * kinship.clip(0, 4)) * np.sqrt(self._votes)[:, :, None]
        return {
            "score": score,
            "score_of_crowd": np.vecmat(near.crowd_weights, labels),
            "lead_of_score": _lead(score),
            "explained": near.explained[:, None],
            "usual_score_of_bearers": usual,
            "score_over_usual": (score - usual).clip(-0.25, 0.25) * (self._bearers > 0),
            "usual_score_of_all": share(total(hits), total(self._bearers)),
            "first_choice_right": share(firsts.sum(axis=1), total(near.teaches)),
            "vote_of_kin": np.sqrt(share((kin * labels).sum(axis=1), kin.sum(axis=1))),
        }

    def _of_partial_tagging(self) -> Clues:
        """Votes without the examples that may lack a tag only because nobody thought of it."""
        near, labels, votes = self._near, self._labels, self._votes
        for_tag = np.vecmat(votes, labels)

        def vote(excused: Floats) -> Floats:
            against = np.vecmat(votes, (1 - labels) * (1 - excused))
            return np.sqrt(share(for_tag, for_tag + against + 0.01))

        # A bearer has all of this example's tags, and more.
        overlap = labels @ labels.mT
        held = overlap.diagonal(axis1=1, axis2=2)[:, :, None]
        is_part = ((overlap == held) & (held > 0)).astype(np.float32)
        # Its own tags cannot be told by looking, as `favourite` cannot.
        seen = (self._held_out(labels) * labels).max(axis=2, keepdims=True)
        silent = self._listed.silent_on_branch()
        sizes = near.sizes[near.places]
        size = np.vecdot(votes, sizes)[:, None]
        mean = share(total(sizes), total(near.teaches))
        variance = share(total(sizes**2), total(near.teaches)) - mean**2
        return {
            "vote_without_parts": vote((is_part @ labels).clip(0, 1)),
            "vote_without_unseen": vote(1 - (1.5 * seen).clip(0, 1)),
            "vote_without_silent": vote(silent),
            "share_of_silent": np.vecmat(votes, silent),
            "tags_per_example": np.log1p(size),
            "tags_per_bearer": np.log1p(share(np.vecmat(sizes, labels), self._bearers)),
            "unevenness": share(np.sqrt(variance.clip(0)), mean),
        }

    def _of_outing(self) -> Clues:
        near = self._near
        company = total(near.sizes[near.companions] > 0)
        bearing = share(self._listed.of_company.sum(axis=1), company)
        surplus = (bearing - share(self._listed.counts, self._listed.examples)) * (company > 0)
        votes = np.sqrt(self._votes) * near.together
        return {
            "companions": np.log1p(company),
            "share_of_companions": np.sqrt(bearing),
            "surplus_of_companions": surplus,
            "greatest_surplus": surplus.max(axis=1, keepdims=True),
            "vote_of_companions": np.sqrt(share(np.vecmat(votes, self._labels), total(votes))),
            "companions_are_alike": total(self._votes * near.together),
        }

    def _of_names(self) -> Clues:
        listed, near, labels = self._listed, self._near, self._labels
        assert listed.names
        named, fit, fits = listed.name_rows[listed.columns] >= 0, listed.fit, listed.fits
        traits = listed.names.traits(listed.name_rows)
        trait = {kind: of_tags[listed.columns] for kind, of_tags in traits.items()}
        crowd_fit = np.matvec(listed.name_vectors, near.crowd)
        lift, lifts = fit - trait["usual"], fits - trait["usual"][:, None]
        others = near.teaches[:, :, None] - labels

        # The name is the prior, and the regression fits only what it gets wrong.
        errors = labels - belief(fits) * (near.teaches[:, :, None] & named[:, None])
        score = belief(fit) * named + np.vecmat(near.weights, errors)
        usual = share(((labels - errors + self._held_out(errors)) * labels).sum(1), self._bearers)
        plain = expit(3 * (fits - PLAIN_FIT)) * (near.teaches[:, :, None] & named[:, None])
        plain_count, plain_tagged = plain.sum(axis=1), (plain * labels).sum(axis=1)
        in_use = listed.counts > 0
        clues = {
            "fit": fit,
            "fit_of_crowd": crowd_fit,
            "fit_below_best": fit - listed.all_fits.max(axis=1, keepdims=True),
            "fit_over_typical": fit - total(listed.all_fits) / (len(listed.names.tags) + 8),
            "lift": lift,
            "lift_in_deviations": share(lift, trait["deviation"]),
            "lift_over_examples": lift - np.vecmat(near.weights, lifts),
            "lift_over_others": lift - (lifts * others).max(axis=1).clip(0),
            # Whether the name fits the pictures that bear it: `tiger` may be the owner's cat.
            "lift_of_bearers": share((lifts * labels).sum(axis=1), self._bearers),
            "best_fit_anywhere": np.maximum(trait["peak"], fit),
            "score_with_name": score,
            "score_with_name_of_crowd": belief(crowd_fit) + np.vecmat(near.crowd_weights, errors),
            "lead_with_name": _lead(score),
            "usual_score_with_name": usual,
            "vote_of_overlooked": np.vecmat(self._votes, listed.overlooked),
            "vote_where_plain": np.vecmat(self._votes, np.maximum(labels, plain)),
            "tagged_where_plain": (plain_tagged + 0.5) / (plain_count + 1),
            "thoroughness": (total(plain_tagged * in_use) + 1) / (total(plain_count * in_use) + 2),
            "names": np.log1p(np.float32(min(len(listed.names.tags), 300))),
            "vagueness": trait["vagueness"],
            "like_a_backdrop": trait["backdrop"],
            "like_a_proper_name": trait["proper"],
            "like_a_blank": trait["blank"],
            "has_name": np.float32(1),
        }
        return {name: clue * named for name, clue in clues.items()}

    def _held_out(self, targets: Floats) -> Floats:
        """Each example's score from the others alone (Rasmussen and Williams, equation 5.12)."""
        inverse = self._near.inverse
        held_out: Floats = targets - inverse @ targets / inverse.diagonal(0, 1, 2)[:, :, None]
        return held_out


def _lead(scores: Floats) -> Floats:
    """Over the best of the picture's other tags."""
    runner_up, leader = np.hsplit(np.sort(np.pad(scores, ((0, 0), (0, 1))))[:, -2:], 2)
    leads: Floats = scores - np.where(scores < leader, leader, runner_up)
    return leads
