"""Finding the most similar of many texts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..core.folding import trigrams


class TrigramIndex:
    """For each trigram, the positions of the texts that hold it. No text may be empty."""

    def __init__(self, texts: Sequence[str]) -> None:
        holders = defaultdict(list)
        sizes = []
        for position, held in enumerate(map(trigrams, texts)):
            sizes.append(len(held))
            for trigram in held:
                holders[trigram].append(position)
        self._holders = {trigram: np.array(positions) for trigram, positions in holders.items()}
        self._sizes = np.array(sizes, int)

    def nearest(self, text: str, most: int, at_least: float = 0) -> list[tuple[int, float]]:
        """The positions of the most similar texts, each with its Jaccard index. Of equals, the earlier comes first."""
        ours = trigrams(text)
        holders = [self._holders[trigram] for trigram in ours if trigram in self._holders]
        shared = np.bincount(np.concatenate([np.empty(0, int), *holders]), minlength=len(self._sizes))
        similarities = shared / (len(ours) + self._sizes - shared)
        enough = np.flatnonzero(similarities >= at_least)
        best = enough[np.argsort(-similarities[enough], kind="stable")[:most]]
        return [(int(position), float(similarities[position])) for position in best]
