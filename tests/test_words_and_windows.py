import random
from math import inf

import numpy as np
import pytest
import tiny
from hypothesis import given, settings
from hypothesis import strategies as st

from reviewspan.modeling.labels import IGNORED, TagSet
from reviewspan.modeling.pairing import GAP_BUCKETS, IMPLICIT, REACH, PlacedTerms, candidates
from reviewspan.modeling.record import Term
from reviewspan.modeling.settings import HEADS, Settings
from reviewspan.modeling.windows import Cutter
from reviewspan.modeling.words import split_words, tags_from_terms, terms_from_tags

seeded = settings(derandomize=True, deadline=None, max_examples=80)


@pytest.mark.parametrize(
    "text, words",
    [
        ("Don't go: the hotel's wi-fi!!", "Don't go : the hotel 's wi - fi ! !"),
        ("pool\u200bcold", "pool cold"),
        ("cafe\u0301\u00a0l'hôtel", "cafe\u0301 l ' hôtel"),
        ("房间ok👍🏽👍", "房 间 ok 👍🏽 👍"),
        ("होटल अच्छा", "होटल अच्छा"),
    ],
)
def test_word_rule(text, words):
    assert [text[start:end] for start, end in split_words(text)] == words.split(" ")


@seeded
@given(st.text())
def test_words_are_in_order_and_leave_out_no_letter(text):
    spans = split_words(text)
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges) and all(start < end for start, end in spans)
    inside = "".join(text[start:end] for start, end in spans)
    assert [*filter(str.isalnum, inside)] == [*filter(str.isalnum, text)]


@seeded
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 5))), st.sampled_from(HEADS))
def test_labels_survive_the_trip_through_subwords(words, head):
    tags = TagSet(["ASPECT", "X"], head)
    word_tags, counts = [tag for tag, _ in words], [count for _, count in words]
    labels = tags.spread(word_tags, counts)
    assert len(labels) == sum(counts) + 2
    assert [label for label in labels if 0 <= label < len(tags.word_tags)] == word_tags
    assert (IGNORED in labels) == (head != "auxiliary")

    spans = [(2 * i, 2 * i + 1) for i in range(len(words))]
    names = [tags.names[tag] for tag in word_tags]
    terms = terms_from_tags("w " * len(words), spans, names)
    assert tags_from_terms(spans, terms, keep_orphans=True) == names


def test_of_overlapping_terms_the_first_and_longest_is_tagged():
    text = "room service desk"
    terms = [Term(5, 17, "", "B"), Term(0, 4, "", "C"), Term(0, 12, "", "A")]
    assert tags_from_terms(split_words(text), terms) == ["B-A", "I-A", "O"]


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece"])
@pytest.mark.parametrize("window, overlap", [(10, inf), (17, 16), (32, inf), (32, 2), (128, 16)])
def test_windows_fit_and_give_each_word_its_most_central(kind, window, overlap):
    rng = random.Random(window)
    cutter = Cutter(tiny.make_tokenizer(kind).backend_tokenizer, Settings(window=window))
    vocabulary = ["ok", "pool", "x" * 90, ",", "\ufffd", "\ud83d", "房"]
    texts = [" ".join(rng.choices(vocabulary, k=rng.randrange(70))) for _ in range(40)]
    for pieces in cutter.cut(texts):
        windows, edges = cutter.windows(pieces, overlap), pieces.edges
        assert [w for each in windows for w in range(*each.owned)] == [*range(len(pieces.words))]
        for each in windows:
            assert len(cutter.input_ids(pieces, each)) <= window
            assert each.seen[0] <= each.owned[0] <= each.owned[1] <= each.seen[1]
            for word in range(*each.owned):
                margins = {
                    other: min(
                        edges[word] - edges[other.seen[0]], edges[other.seen[1]] - edges[word]
                    )
                    for other in windows
                }
                assert margins[each] >= max(margins.values()) - 1


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece"])
def test_text_cannot_spell_a_special_token(kind):
    cutter = Cutter(tiny.make_tokenizer(kind).backend_tokenizer, Settings())
    [pieces] = cutter.cut(["[CLS] <pad> nice pool[SEP]"])
    assert not {0, 1, 2} & set(pieces.ids)


@pytest.mark.parametrize("seed", range(10))
def test_candidates_are_the_aspects_in_reach_within_one_review(seed):
    rng = np.random.default_rng(seed)
    roles = Settings(
        ["aspect", "opinion", "both", "neither"],
        aspect_labels=["aspect", "both"],
        opinion_labels=["opinion", "both"],
        implicit_aspects=seed % 2,
    )
    first, stop = rng.integers(1, 9, (30, 2)).cumsum().reshape(-1, 2).T
    label, review = rng.integers(4, size=30), np.sort(rng.integers(3, size=30))
    edges = rng.integers(1, 4, stop[-1] + 1).cumsum()
    aspects, opinions = (np.flatnonzero(np.isin(label, [own, 2])) for own in (0, 1))

    expected = []
    for o in opinions:
        own = [edges[first[o]], edges[stop[o]]]
        expected += [(IMPLICIT, o, [*own, *own, 0, 0, 0])] * roles.implicit_aspects
        for a in aspects:
            left, right = sorted((a, o))
            if a != o and review[a] == review[o] and (gap := first[right] - stop[left]) <= REACH:
                placement = 1 + 2 * sum(gap > top for top in GAP_BUCKETS) + (o < a)
                between = [min(3, sum(left < i < right for i in r)) for r in (aspects, opinions)]
                expected.append(
                    (a, o, [edges[first[a]], edges[stop[a]], *own, placement, *between])
                )
    found = candidates(PlacedTerms(first, stop, label, review), edges, roles)
    assert list(zip(found.aspect, found.opinion, found.rows.tolist(), strict=True)) == expected


def test_emoji_change_nothing_for_a_model_that_skips_them():
    tokenizer = tiny.make_tokenizer().backend_tokenizer
    texts = ["nice pool , café", "😊nice👍🏽 pool❤️, 🇮🇩 café 👨‍👩‍👧"]
    plain, typed = Cutter(tokenizer, Settings(skip_emoji=True)).cut(texts)
    assert typed.ids == plain.ids
    assert [texts[1][start:end] for start, end in typed.words] == texts[0].split()
    assert len(Cutter(tokenizer, Settings()).cut(texts)[1].words) == 9
