"""The decoder against enumeration of every labelling of the subwords."""

import itertools

import numpy as np
import pytest

from reviewspan.modeling.decoding import Transitions, decode
from reviewspan.modeling.labels import IGNORED, TagSet
from reviewspan.modeling.words import terms_from_tags

LABELS = ["ASPECT", "OPINION"]


def spans(tags):
    words = [(i, i + 1) for i in range(len(tags))]
    return [(t.start, t.end, t.label, t.orphan) for t in terms_from_tags("", words, tags)]


def enumerate_paths(emissions, counts, tags, transitions):
    """Each valid word labelling's probability, scored as a path over subwords."""
    with_markers = np.pad(emissions, ((1, 1), (0, 0)), constant_values=0.7)
    scores = {}
    for path in itertools.product(range(len(tags.word_tags)), repeat=len(counts)):
        names = tuple(tags.names[tag] for tag in path)
        if any(orphan for *_, orphan in spans(names)):
            continue
        kept = [(i, label) for i, label in enumerate(tags.spread(path, counts)) if label != IGNORED]
        labels = [label for _, label in kept]
        scores[names] = np.exp(
            sum(with_markers[position] for position in kept)
            + sum(transitions.step[pair] for pair in itertools.pairwise(labels))
            + transitions.start[labels[0]]
            + transitions.end[labels[-1]]
        )
    total = sum(scores.values())
    return {names: score / total for names, score in scores.items()}


def random_transitions(rng, tags):
    size = len(tags.names)
    return Transitions(rng.normal(size=size), rng.normal(size=(size, size)), rng.normal(size=size))


@pytest.mark.parametrize("head", ["auxiliary", "first-subword"])
@pytest.mark.parametrize("seed", range(8))
def test_best_path_and_scores_equal_enumeration(head, seed):
    rng = np.random.default_rng(seed)
    tags = TagSet(LABELS, head)
    transitions = random_transitions(rng, tags)
    counts = [rng.integers(1, 5, size=words) for words in (4, 1, 3, 2)]
    emissions = [rng.normal(size=(review.sum(), len(tags.names))) for review in counts]

    expected, by_word, before = [], [], 0
    for review, subwords in zip(emissions, counts, strict=True):
        chances = enumerate_paths(review, subwords.tolist(), tags, transitions)
        for span in spans(max(chances, key=chances.get)):
            chance = sum(p for names, p in chances.items() if span in spans(names))
            expected.append((span[0] + before, span[1] + before, f"B-{span[2]}", chance))
        for word in range(len(subwords)):
            by_word.append(
                [sum(p for path, p in chances.items() if path[word] == t) for t in tags.word_tags]
            )
        before += len(subwords)

    lengths = np.array([len(review) for review in counts])
    inputs = (np.concatenate(emissions), np.concatenate(counts), lengths)
    found, marginals = decode(*inputs, tags, transitions)
    assert np.exp(marginals) == pytest.approx(np.array(by_word))
    names = [tags.names[tag] for tag in found.tag]
    assert list(zip(found.first, found.stop, names, strict=True)) == [e[:3] for e in expected]
    assert found.score == pytest.approx([e[3] for e in expected])


def decode_favouring(wanted, head, counts=None):
    tags = TagSet(LABELS, head)
    emissions = 1e4 * np.eye(len(tags.names))[[tags.ids[name] for name in wanted]]
    counts = np.array(counts or [1] * len(wanted))
    transitions = None if head == "softmax" else random_transitions(np.random.default_rng(0), tags)
    found, _ = decode(emissions, counts, np.array([len(counts)]), tags, transitions)
    assert np.isfinite(found.score).all()
    return [(a, b, tags.names[t]) for a, b, t in zip(*found[:3], strict=True)]


@pytest.mark.parametrize("head", ["auxiliary", "first-subword"])
def test_invalid_bio_is_impossible_however_strongly_favoured(head):
    for wanted in (["O", "I-ASPECT"], ["I-OPINION"], ["B-ASPECT", "I-OPINION"]):
        assert all(tag.startswith("B-") for *_, tag in decode_favouring(wanted, head))


def test_no_word_gets_an_auxiliary_label():
    found = decode_favouring(["X-ASPECT", "X-ASPECT", "Z", "A"], "auxiliary", counts=[2, 1, 1])
    assert found[0][0] == 0 and found[0][2] == "B-ASPECT"
    assert all(tag.startswith("B-") for *_, tag in found)


def test_softmax_is_unconstrained_as_in_the_paper():
    wanted = ["O", "I-ASPECT", "I-ASPECT", "I-OPINION"]
    assert decode_favouring(wanted, "softmax") == [(1, 3, "I-ASPECT"), (3, 4, "I-OPINION")]
