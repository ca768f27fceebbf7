"""A model's tags, and how a word's tag spreads over its subwords.

The auxiliary labels are those of Winatmoko, Septiandri and Sutiono: A on [CLS], Z on [SEP],
X-label on the trailing subwords of a word in a term, and Y on other trailing subwords.
"""

from collections.abc import Sequence

IGNORED = -100


class TagSet:
    """The word tags come first, O and then B- and I- of each label; auxiliary labels follow."""

    def __init__(self, term_labels: Sequence[str], head: str) -> None:
        self.auxiliary = head == "auxiliary"
        self.word_tags = ["O", *(f"{mark}-{label}" for label in term_labels for mark in "BI")]
        auxiliary = [*(f"X-{label}" for label in term_labels), "Y", "A", "Z"]
        self.names = self.word_tags + (auxiliary if self.auxiliary else [])
        self.ids = {name: index for index, name in enumerate(self.names)}
        self.opening = self.ids.get("A", IGNORED)
        self.closing = self.ids.get("Z", IGNORED)
        # For each word tag, the label of the word's trailing subwords.
        self.trailing = [
            self.ids.get("Y" if tag == "O" else f"X-{tag[2:]}", IGNORED) for tag in self.word_tags
        ]

    def spread(self, word_tags: Sequence[int], subword_counts: Sequence[int]) -> list[int]:
        """A label for each subword of a window, its two markers included."""
        labels = [self.opening]
        for tag, count in zip(word_tags, subword_counts, strict=True):
            labels += [tag, *[self.trailing[tag]] * (count - 1)]
        return [*labels, self.closing]
