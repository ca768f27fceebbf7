import logging
from dataclasses import replace
from importlib.util import find_spec

import pytest
from marked import found, marked

from reviewspan import Extractor, ReviewspanError
from reviewspan.data_prep.corpora import CORPORA, fetch
from reviewspan.data_prep.formats import read_labelled
from reviewspan.metrics.alignment import line_up
from reviewspan.metrics.scores import compute_scores
from reviewspan.modeling.record import Word
from reviewspan.modeling.words import split_words
from reviewspan.taggers import nilc
from reviewspan.taggers.nilc import columns as nilc_columns
from reviewspan.taggers.nilc import lexicons as nilc_lexicons
from reviewspan.taggers.nilc.columns import FEATURES, computed_columns, parse_features
from reviewspan.taggers.nilc.lexicons import Roleset, find_frame, find_roleset
from reviewspan.taggers.nilc.parse import Phrase, chunks, entities, frames, iobe, roles

needs_pipeline = pytest.mark.skipif(
    not find_spec(nilc_columns.SPACY_PIPELINE), reason="spaCy's English pipeline is not installed"
)


@pytest.fixture
def lexicons():
    try:
        find_frame("buy"), find_roleset("buy")
    except ReviewspanError as error:
        pytest.skip(str(error))


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(logging.getLogger(nilc.__name__), "warning", lambda m, *_: said.append(m))
    return said


def parsed(rows, **more):
    """A Doc from rows of word/lemma/tag/class/relation/head."""
    spacy = pytest.importorskip("spacy")
    words, lemmas, tags, pos, deps, heads = map(
        list, zip(*(row.split("/") for row in rows.split()), strict=True)
    )
    return spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words,
        lemmas=lemmas,
        tags=tags,
        pos=pos,
        deps=deps,
        heads=list(map(int, heads)),
        **more,
    )


def with_columns(markup, parts_of_speech):
    review = marked(markup)
    spans = zip(split_words(review.text), parts_of_speech.split(), strict=True)
    return replace(review, words=tuple(Word(*s, (pos, "O", "O", "-", "O")) for s, pos in spans))


READY = [with_columns("[pool] cold", "NN JJ"), with_columns("nice [bed]", "JJ NN")] * 3
SOLD = """The/the/DT/DET/det/1 hotel/hotel/NN/NOUN/nsubj/4 would/would/MD/AUX/aux/4
    not/not/RB/PART/neg/4 sell/sell/VB/VERB/ROOT/4 rooms/room/NNS/NOUN/dobj/4
    that/that/WDT/PRON/nsubj/7 smell/smell/VBP/VERB/relcl/5 to/to/IN/ADP/prep/4
    us/we/PRP/PRON/pobj/8 very/very/RB/ADV/advmod/11 often/often/RB/ADV/advmod/4
    ./././PUNCT/punct/4"""


def test_iobe_marks():
    one, two = Phrase("NP", 0), Phrase("NP", 3)
    marks = iobe([one, one, one, two, None, two, two], "O")
    assert " ".join(marks) == "B-NP I-NP E-NP S-NP O B-NP E-NP"


def test_chunks():
    assert " ".join(iobe(chunks(parsed(SOLD)), "O")) == (
        "B-NP E-NP B-VP I-VP E-VP S-NP S-NP S-VP S-PP S-NP B-ADVP E-ADVP O"
    )


def test_entities_take_sennas_classes():
    ents = ["B-FAC", "I-FAC", "B-PERSON", "B-DATE", "B-PRODUCT", *["O"] * 8]
    marks = iobe(entities(parsed(SOLD, ents=ents)), "O")
    assert marks[:6] == ["B-LOC", "E-LOC", "S-PER", "O", "S-MISC", "O"]


def test_roles_follow_the_roleset_of_the_lowest_verb():
    rolesets = {"sell": Roleset(("A0", "A1", "A2"), {"to": "A2"}), "smell": Roleset(("A1",), {})}
    assert " ".join(iobe(roles(parsed(SOLD), rolesets.get), "-")) == (
        "B-A0 E-A0 S-AM-MOD S-AM-NEG S-V S-A1 S-R-A1 S-V B-A2 E-A2 B-AM-TMP E-AM-TMP -"
    )
    del rolesets["smell"]
    assert iobe(roles(parsed(SOLD), rolesets.get), "-")[5:8] == ["B-A1", "I-A1", "E-A1"]


def test_a_passive_subject_is_the_thing_acted_on():
    doc = parsed(
        """Beds/bed/NNS/NOUN/nsubjpass/2 were/be/VBD/AUX/auxpass/2 made/make/VBN/VERB/ROOT/2
        up/up/RP/ADP/prt/2 by/by/IN/ADP/agent/2 staff/staff/NN/NOUN/pobj/4"""
    )
    marks = iobe(roles(doc, lambda _: Roleset(("A0", "A1"), {})), "-")
    assert " ".join(marks) == "S-A1 - B-V E-V B-A0 E-A0"
    assert set(frames(doc, {"make": "Building", "make up": "Arranging"}.get)) == {"Arranging"}


def test_a_word_takes_the_frame_of_its_sentences_nearest_verb():
    doc = parsed(f"{SOLD} Awful/awful/JJ/ADJ/ROOT/13")
    known = {"sell": "Commerce_sell", "smell": "Appearance"}
    assert frames(doc, known.get) == ["Commerce_sell"] * 6 + ["Appearance"] * 6 + ["O", "O"]


def test_the_lexicons(lexicons):
    assert (find_frame("shop"), find_frame("zzz"), find_roleset("../zzz")) == (
        "Shopping",
        None,
        None,
    )
    assert find_roleset("break") == Roleset(("A0", "A1", "A2", "A3"), {"with": "A2", "into": "A3"})


def test_missing_outside_data_names_the_download(monkeypatch):
    corpus = pytest.importorskip("nltk.corpus")
    absent = corpus.LazyCorpusLoader("absent", corpus.PlaintextCorpusReader, ".*")
    monkeypatch.setattr(corpus, "framenet", absent)
    with pytest.raises(ReviewspanError, match="python -m nltk.downloader framenet_v17"):
        nilc_lexicons._framenet_units.__wrapped__()
    monkeypatch.setattr(pytest.importorskip("spacy").util, "is_package", lambda _: False)
    with pytest.raises(ReviewspanError, match="python -m spacy download en_core_web_sm"):
        nilc_columns._pipeline.__wrapped__()


def test_the_features_flag():
    assert parse_features("POS, word,pos") == ["word", "pos"]
    with pytest.raises(ReviewspanError, match="did you mean frame"):
        parse_features("word,frames")
    with pytest.raises(ReviewspanError, match="takes some of word,pos,chunk,ne,srl,frame"):
        parse_features("")


def test_ready_columns_decide_and_neighbours_merge(tmp_path, warnings):
    nilc.fit(READY, tmp_path, features="pos")
    review = Extractor.from_pretrained(tmp_path).extract(with_columns("a b c", "JJ NN NN"))
    assert found(review) == [("b c", "ASPECT")]
    assert not warnings


@needs_pipeline
def test_a_model_of_ready_columns_computes_them_for_raw_text(tmp_path, warnings):
    nilc.fit(READY, tmp_path, features="pos")
    extractor = Extractor.from_pretrained(tmp_path)
    texts = ["lovely garden", "", with_columns("lovely garden", "NN JJ"), "quiet room"]
    expected = [[("garden", "ASPECT")], [], [("lovely", "ASPECT")], [("room", "ASPECT")]]
    assert [found(review) for review in extractor.extract_many(texts)] == expected
    extractor.extract("lovely garden")
    assert len(warnings) == 1
    assert "trained on ready feature columns" in warnings[0]


@needs_pipeline
def test_columns_of_two_sources_do_not_mix(tmp_path, warnings):
    nilc.fit([*READY, marked("a quiet [room]")], tmp_path, features="pos")
    assert "own columns are not used" in warnings[0]
    review = Extractor.from_pretrained(tmp_path).extract(with_columns("lovely garden", "NN JJ"))
    assert found(review) == [("garden", "ASPECT")]


@needs_pipeline
def test_all_six_columns_from_raw_text(lexicons):
    sentence = "We didn't buy  the laptop in London. "
    texts = [sentence, "\u200b", sentence * 60, "x" * 4500 + " \ud83d\0房间"]
    short, empty, long, odd = computed_columns(texts, FEATURES)
    assert {name: " ".join(values) for name, values in short.values.items()} == {
        "word": "We didn't buy the laptop in London .",
        "pos": "PRP VBD VB DT NN IN NNP .",
        "chunk": "S-NP B-VP E-VP B-NP E-NP S-PP S-NP O",
        "ne": "O O O O O O S-LOC O",
        "srl": "S-A0 - S-V B-A1 E-A1 B-AM-LOC E-AM-LOC -",
        "frame": "Commerce_buy " * 7 + "O",
    }
    assert empty.words == []
    assert long.values["pos"] == short.values["pos"] * 60
    assert {len(values) for values in odd.values.values()} == {len(odd.words)} == {4}


def f1_on(domain, train, texts, features, folder):
    gold = read_labelled(fetch(CORPORA[f"semeval14-{domain}"].test))
    nilc.fit(read_labelled(fetch(train)), folder, features=features)
    tagged = list(Extractor.from_pretrained(folder).extract_many(texts or gold))
    return 100 * compute_scores(gold, line_up(gold, tagged))["span_f1"]


@pytest.mark.parametrize(
    ("count", "paper"),
    [
        (2, 53.03),
        *(
            pytest.param(*row, marks=pytest.mark.slow)
            for row in [(3, 52.44), (4, 52.96), (5, 52.04), (6, 25.19)]
        ),
    ],
)
def test_the_authors_columns_give_the_papers_rows(corpora, tmp_path, count, paper):
    texts, features = read_labelled(fetch("nilc/laptops-test.data")), ",".join(FEATURES[:count])
    f1 = f1_on("laptops", "nilc/laptops-train.data", texts, features, tmp_path)
    assert f1 == pytest.approx(paper, abs=1)


@pytest.mark.slow
@needs_pipeline
@pytest.mark.parametrize(("domain", "paper"), [("laptops", 53.03), ("restaurants", 75.48)])
def test_raw_text_reaches_the_papers_best_rows(corpora, tmp_path, domain, paper):
    train = CORPORA[f"semeval14-{domain}"].train
    assert f1_on(domain, train, None, "word,pos", tmp_path) >= paper
