"""Which tracks an item is asked under, where it is not asked under all, and which items get the controls.

The tracks stand on a ring, with each genre spread evenly around it. The problems start at evenly spaced places, and
each takes the next K tracks. So, for every K, the tracks are used equally often, give or take one; a problem meets
as many genres as it can; and a larger K only adds tracks. After as many problems as tracks, the ring is shuffled anew.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from bgmbench.schemas.dataset import Manifest, SpokenItem, Track
from bgmbench.schemas.records import draw


def dealt(problems: Sequence[str], genres: Mapping[str, str], each: int, seed: int) -> dict[str, list[str]]:
    """`each` tracks for each problem. `genres` gives the genre of each track.

    Only the last round depends on how many problems there are, and nothing depends on the model.
    """
    hands: dict[str, list[str]] = {}
    for first in range(0, len(problems), len(genres)):
        in_round = problems[first : first + len(genres)]
        ring = _ring(genres, draw(seed, in_round[0]))
        for place, problem in enumerate(sorted(in_round, key=lambda problem: draw(seed, "place", problem))):
            start = place * len(ring) // len(in_round)
            hands[problem] = (ring[start:] + ring[:start])[:each]
    return hands


def subsets(
    items: Sequence[SpokenItem], tracks: Sequence[Track], manifest: Manifest, each: int
) -> dict[str, tuple[str, ...]]:
    """The tracks of each item of one setting, by its id."""
    problems, sizes = list(dict.fromkeys(item.problem for item in items)), hand_sizes(tracks, manifest, each)
    pools = _pools(tracks, manifest)
    hands = [dealt(problems, pools[name], size, manifest.recipe.seed) for name, size in sizes.items()]
    return {item.item_id: tuple(track for hand in hands for track in hand[item.problem]) for item in items}


def hand_sizes(tracks: Sequence[Track], manifest: Manifest, each: int) -> dict[str | None, int]:
    """How many tracks an item gets of the recipe's music (None), and of each added genre: as large a share."""
    pools = _pools(tracks, manifest)
    whole = len(pools.get(None, ()))
    return {
        name: min(len(pool), math.ceil(each * len(pool) / whole) if whole else each) for name, pool in pools.items()
    }


def spread_over_strata(items: Sequence[SpokenItem], count: int, seed: int) -> tuple[str, ...]:
    """The ids of `count` items drawn at random, with each stratum's share of them. A larger count only adds items."""
    strata: dict[str, list[SpokenItem]] = defaultdict(list)
    for item in sorted(items, key=lambda item: draw(seed, "controls", item.problem)):
        strata[item.task].append(item)
    places = {
        item.item_id: (rank + draw(seed, "stratum", task) / 2**63) / len(own)
        for task, own in strata.items()
        for rank, item in enumerate(own)
    }
    return tuple(sorted(sorted(places, key=places.__getitem__)[:count]))


def _pools(tracks: Sequence[Track], manifest: Manifest) -> dict[str | None, dict[str, str]]:
    pools: dict[str | None, dict[str, str]] = defaultdict(dict)
    for track in tracks:
        pools[track.genre if track.genre in manifest.added_genres else None][track.track_id] = track.genre
    return pools


def _ring(genres: Mapping[str, str], seed: int) -> list[str]:
    by_genre: dict[str, list[str]] = defaultdict(list)
    for track in sorted(genres, key=lambda track: draw(seed, track)):
        by_genre[genres[track]].append(track)
    places = {
        track: (rank + turn / len(by_genre)) / len(by_genre[genre])
        for turn, genre in enumerate(sorted(by_genre, key=lambda genre: draw(seed, "genre", genre)))
        for rank, track in enumerate(by_genre[genre])
    }
    ring, turned = sorted(places, key=places.__getitem__), seed % len(places)  # so that no track is likelier
    return ring[turned:] + ring[:turned]
