"""How precise a mean over pairs will be, for a number of items and of tracks for each.

A pair's value (its change, or whether it flips) varies between clusters, between the items of a cluster, and between
the tracks of an item. More tracks shrink only the last part. Variances are in squared points.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bgmbench.eval.stats.grids import Flags, Floats
from bgmbench.eval.stats.pairs import Pairs


class Spread(NamedTuple):
    of_clusters: float
    of_items: float
    of_tracks: float

    def variance(self, items: ArrayLike, same_cluster: ArrayLike, tracks: ArrayLike, all_tracks: int) -> Floats:
        """Of the mean. `same_cluster` is the chance that two items drawn at random, or one twice, share a cluster.

        >>> float(Spread(0, 800, 800).variance(items=100, same_cluster=0.01, tracks=4, all_tracks=8))
        9.0
        """
        of_an_item = self.of_items + self.of_tracks * (1 / np.asarray(tracks) - 1 / all_tracks)
        return np.asarray(self.of_clusters * np.asarray(same_cluster) + of_an_item / np.asarray(items))


def spreads_by_luck(flip_pct: float) -> tuple[Spread, Spread]:
    """Of the change and of the flips, for a model that flips this often, and only by luck."""
    of_tracks = 100 * flip_pct / 2
    return Spread(0, of_tracks, of_tracks), Spread(0, flip_pct * (100 - flip_pct) - of_tracks, of_tracks)


def spread_of(pairs: Pairs, values: Flags | Floats, all_tracks: int) -> Spread:
    """As a pilot shows it, by the method of moments. Some of its items must have two tracks."""
    own = pairs.where(pairs.covered)
    points, tracks = (100 * values[pairs.covered]).astype(float), own.present.sum(axis=1)
    means = own.by_item(points)
    of_tracks = np.where(own.present, (points - means) ** 2, 0).sum() / (tracks - 1).sum()
    between = max(0.0, means.var(ddof=1) - of_tracks * (np.mean(1 / tracks) - 1 / all_tracks))
    _, cluster, sizes = np.unique(own.clusters, return_inverse=True, return_counts=True)
    centred = means[:, 0] - means.mean()
    products = (np.bincount(cluster, centred) ** 2).sum() - centred @ centred
    # A pilot with one item of each cluster cannot tell the two apart, so it takes the cautious view.
    of_clusters = float(np.clip(products / couples, 0, between) if (couples := sizes @ (sizes - 1)) else between)
    return Spread(of_clusters, float(between) - of_clusters, float(of_tracks))
