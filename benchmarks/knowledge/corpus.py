"""Generated documents and questions whose words are as unevenly common as those of real text."""

import os
import re

import numpy as np
from tokenizers import Tokenizer

PER_FILE = 100
_WORDS_IN_PASSAGE = 100
_COMMONEST = "the of and to a in is for that with on are be as by it or at from this we can how what do"


class Corpus:
    """Words are the embedding model's own English ones, so that a passage has a usual number of tokens."""

    def __init__(self, tokenizer_file):
        known = Tokenizer.from_file(str(tokenizer_file)).compile().get_vocab()
        # Its ids go by frequency.
        english = [word for word in sorted(known, key=known.get) if re.fullmatch("[a-z]{3,}", word)]
        codes = [f"kx-{number}" for number in range(10_000, 40_000)]
        self._words = np.array(list(dict.fromkeys([*_COMMONEST.split(), *english, *codes])), object)
        weights = 1 / np.arange(1, len(self._words) + 1)
        self._shares = np.cumsum(weights) / weights.sum()
        self._random = np.random.default_rng(1)

    def _drawn(self, *shape):
        return self._words[np.searchsorted(self._shares, self._random.random(shape))]

    def write(self, folder, count):
        """Returns the passages, each of which is a paragraph."""
        folder.mkdir()
        passages = [" ".join(words) + "." for words in self._drawn(count, _WORDS_IN_PASSAGE)]
        for at in range(0, count, PER_FILE):
            path = folder / f"file{at // PER_FILE}.txt"
            path.write_text("\n\n".join(passages[at : at + PER_FILE]), encoding="utf-8")
            os.utime(path, (10**9, 10**9))
        return passages

    def questions(self, count):
        """Of 3 to 15 words, by Zipf's law like the text, so that most have very common ones."""
        return [" ".join(self._drawn(self._random.integers(3, 16))) + "?" for _ in range(count)]
