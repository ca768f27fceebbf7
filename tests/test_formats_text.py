"""Records, CoNLL, ASTE and SemEval XML."""

import re

import pytest
from labelled import read, record, refusal, save, terms, triplets

from reviewspan.data_prep.corpora import fetch

CONLL = "The\tO\npool\tB-ASPECT\narea\tI-ASPECT\n,\tO\ncold\tB-OPINION\n\n#\tO\nok\tB-OPINION\n"
COMMAS = CONLL.replace(",", '","').replace("\t", ",")
ASTE = "oke , ac not cold####[([2], [3, 4], 'NEG'), ([-1], [0], 'POS')]\nnothing####[]\n"
XML_2014 = """<?xml version="1.0" encoding="UTF-8"?>
<sentences><sentence id="a:1"><text>Fish &amp; chips\u00a0were so-so</text><aspectTerms>
<aspectTerm term="Fish &amp; chips\u00a0" polarity="conflict" from="0" to="13"/>
<aspectTerm term="wer" polarity="" from="13" to="16"/>
</aspectTerms></sentence>
<sentence id="a:2"><text>Fine.</text></sentence></sentences>
"""
RECORDS = '{"text": "nice pool", "terms": [{"start": 5, "end": 9, "label": "A"}]}\n{"text": ""}\n'


@pytest.mark.parametrize("content", [CONLL, ASTE, XML_2014, RECORDS])
@pytest.mark.parametrize(
    "vary",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n"),
        lambda text: "\n\n" + text + "\n\n\n",
        lambda text: text.replace('"end": 9', '"end": 9.0').replace('"text"', '"Text"'),
        str.rstrip,
    ],
)
def test_saving_habits_change_nothing(tmp_path, content, vary):
    assert read(save(tmp_path / "b", vary(content))) == read(save(tmp_path / "a", content))


@pytest.mark.parametrize(
    "content",
    [
        CONLL.replace("\t", " "),
        CONLL.replace("\t", "    "),
        CONLL.replace("\t", ";").replace("\n\n", "\n;\n"),
        COMMAS,
        COMMAS.replace("\n", ",\n"),
        re.sub(r"[^\t\n]+", r'"\g<0>"', CONLL),
        "word\ttag\n" + CONLL,
        "Hotel reviews\n\nToken,LABEL\n" + COMMAS,
        "# exported today\n# note = none\n" + CONLL,
        "-DOCSTART- -X- O\n" + CONLL.replace("\t", " -X- _ "),
        CONLL.replace("\tB-", "\tb-"),
        CONLL.replace("I-", "E-").replace("B-OP", "S-OP"),
        CONLL.replace("I-", "L-").replace("B-OP", "U-OP"),
        CONLL.replace("B-", "").replace("I-", "").replace("\tO\n", "\tOTHER\n"),
        "".join(f"1\t{line}\n" if line else "\n" for line in CONLL.splitlines()),
        "Sentence #,Word,Tag\n1,"
        + COMMAS.strip()
        .replace("\n\n", "|")
        .replace("\n", "\n,")
        .replace("|", "\n2,")
        .replace("\n,cold", "\n,,\n,cold"),
    ],
)
def test_conll_variants_read_like_the_clean_file(tmp_path, content):
    clean, _ = read(save(tmp_path / "clean.conll", CONLL))
    assert clean[0].text == "The pool area , cold"
    assert terms(clean[0]) == [("pool area", "ASPECT"), ("cold", "OPINION")]
    assert [(word.start, word.end) for word in clean[1].words] == [(0, 1), (2, 4)]
    assert read(save(tmp_path / "varied.txt", content))[0] == clean


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("ASPECT ASPECT OTHER SENTIMENT", [("a b", "ASPECT", False), ("d", "SENTIMENT", False)]),
        ("True True False True", [("a b", "ASPECT", False), ("d", "ASPECT", False)]),
        ("B I O B", [("a b", "ASPECT", False), ("d", "ASPECT", False)]),
        ("I-X I-X B-X O", [("a b", "X", False), ("c", "X", False)]),  # IOB1
        ("B-X O I-X I-X", [("a", "X", False), ("c d", "X", True)]),
        ("I-X I-X O O", [("a b", "X", True)]),
        ("S-X S-X B-X E-X", [("a", "X", False), ("b", "X", False), ("c d", "X", False)]),
    ],
)
def test_tagging_schemes(tmp_path, tags, expected):
    lines = "".join(f"{word} {tag}\n" for word, tag in zip("abcd", tags.split(), strict=True))
    [review], _ = read(save(tmp_path / "a.conll", lines))
    assert [(term.text, term.label, term.orphan) for term in review.terms] == expected


def test_a_file_that_never_uses_b_is_iob1(tmp_path):
    reviews, _ = read(save(tmp_path / "a.conll", "the O\npool I-X\n\n" * 20))
    assert [term.orphan for review in reviews for term in review.terms] == [False] * 20


def test_feature_columns_with_and_without_tags(tmp_path):
    rows = ["Bed\tNN\tS-NP\tO\t-\tFurniture", "sags\tVBZ\tS-VP\tO\tS-V\tO"]
    [tagged], _ = read(save(tmp_path / "a.data", f"{rows[0]}\tTrue\n{rows[1]}\tFalse\n"))
    [untagged], _ = read(save(tmp_path / "b.data", "\n".join(rows)))
    assert terms(tagged) == [("Bed", "ASPECT")] and untagged.terms is None
    assert tagged.words == untagged.words
    assert tagged.words[0].features == ("NN", "S-NP", "O", "-", "Furniture")


def test_aste_shares_terms_between_triplets_and_keeps_overlaps(tmp_path):
    line = "bad bed linen####[([1], [0], 'NEG'), ([1, 2], [0], 'NEG'), ([1], [0], 'NEG')]\n"
    (first, empty, shared), notes = read(save(tmp_path / "a.txt", ASTE + line))
    assert triplets(first) == [("ac", "not cold", "negative"), (None, "oke", "positive")]
    assert (empty.terms, empty.pairs) == ((), ())
    assert terms(shared) == [("bad", "OPINION"), ("bed", "ASPECT"), ("bed linen", "ASPECT")]
    assert len(shared.pairs) == 2 and notes == {"repeated pairs, merged": 1}


def test_semeval_gold_stays_untouched(tmp_path):
    (first, second), notes = read(save(tmp_path / "a.xml", XML_2014))
    found = [(term.text, term.polarity) for term in first.terms]
    assert found == [("Fish & chips\u00a0", "conflict"), ("wer", None)]
    assert (first.id, second.terms, notes) == ("a:1", (), {})


def test_semeval_2016_targets_are_aspects_once_each(tmp_path):
    xml = """<Reviews><Review rid="1"><sentences>
    <sentence id="1:0"><text>Tasty, dear soup</text><Opinions>
      <Opinion target="soup" category="FOOD#QUALITY" polarity="positive" from="12" to="16"/>
      <Opinion target="soup" category="FOOD#PRICES" polarity="negative" from="12" to="16"/>
      <Opinion target="NULL" category="RESTAURANT#GENERAL" polarity="neutral" from="0" to="0"/>
    </Opinions></sentence>
    <sentence id="1:1" OutOfScope="TRUE"><text>Elsewhere.</text></sentence>
    </sentences></Review></Reviews>"""
    (review, out_of_scope), _ = read(save(tmp_path / "a.xml", xml))
    assert terms(review) == [("soup", "ASPECT")] and review.terms[0].polarity == "conflict"
    assert out_of_scope.terms is None


def test_semeval_offsets_that_count_a_crlf_which_xml_drops(tmp_path):
    xml = (
        "<sentences><sentence><text>Nice wifi.\r\nSlow wifi.</text>"
        '<aspectTerm term="wifi" from="17" to="21"/></sentence></sentences>'
    )
    [review], notes = read(save(tmp_path / "a.xml", xml))
    assert (review.terms[0].start, review.terms[0].text, sum(notes.values())) == (16, "wifi", 1)


def test_records_keep_other_keys_and_tell_unlabelled_from_no_terms(tmp_path):
    rows = [{"id": 7, "text": "a\u2028b", "hotel": "007", "meta": {"score": 1}}, record("b")]
    (first, second), _ = read(save(tmp_path / "a.jsonl", rows))
    assert (first.id, first.terms, first.meta) == ("7", None, {"hotel": "007", "score": 1})
    assert (second.id, second.terms, second.pairs) == ("2", (), None)


def test_space_at_a_spans_edge_is_trimmed_and_pairs_follow_their_terms(tmp_path):
    row = record(
        "Great breakfast and a pool",
        (" ", "ASPECT"),
        ("breakfast ", "ASPECT"),
        ("breakfast", "aspect"),
        ("Great", "SENTIMENT"),
        pairs=[{"aspect": 2, "opinion": 3, "polarity": "POS"}],
    )
    label_map = {"aspect": "ASPECT", "SENTIMENT": "OPINION"}
    [review], notes = read(save(tmp_path / "a.jsonl", [row]), label_map=label_map)
    assert [(t.start, t.end, t.label) for t in review.terms] == [
        (6, 15, "ASPECT"),
        (0, 5, "OPINION"),
    ]
    assert triplets(review) == [("breakfast", "Great", "positive")]
    assert list(notes.values()) == [1, 1, 1]


def with_term(**fields):
    return [{"text": "nice pool", "terms": [{"start": 5, "end": 9, "label": "A", **fields}]}]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("[]", "is empty"),
        ("a\tO\nb\tQ-ASPECT\n", "line 2: unknown tag 'Q-ASPECT'"),
        ("a\tB-ASPECT\nb\tASPECT\n", "line 2: unknown tag 'ASPECT'"),
        ("a\tO\nb\tB-\n", "line 2: unknown tag 'B-'"),
        ("a\tO\tseen\nb\tB-X\tseen\n", "the tags are not in the last column"),
        ("a\tO\nb\nc\tO\n", "line 2: expected 2 CoNLL columns"),
        ("a\tO\n\nb\tO\n\nc\tB-X\n\nd\tO\n", "a blank line follows every word"),
        ("The pool was cold\nNice staff\nWould stay here again soon\n", "CoNLL columns"),
        ("id,text\n1,The pool was cold\n2,Nice staff\n", "looks like a table of reviews"),
        ("".join(f"word\tlemma{i}\n" for i in range(60)), "is this the column of tags?"),
        (with_term(end=30), "line 1: the span [5,30) lies outside its text of 9 characters"),
        (with_term(start=-4), "lies outside its text"),
        (with_term(end=5), "is empty or ends before it starts"),
        (with_term(text="nice"), "the term 'nice' is not at [5,9), which holds 'pool'"),
        (with_term(start="5"), '"start" must be a whole number'),
        (with_term(polarity="great"), "unknown polarity 'great'"),
        ([record("a b", ("a", "A"), pairs=[{"aspect": 0, "opinion": 1}])], "names term 1"),
        ([{"review": "nice"}], "\"text\" is missing; the keys are ['review']"),
        ([{"text": "cut \ud83d"}], "half of a surrogate pair"),
        ([{"id": "long", "text": "a" * 200_001}], "review long has 200,001 characters"),
        ('{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("a b####[([0], [2], 'POS')]", "line 1: the term [2] lies outside its text of 2 words"),
        ("a b####[([0], [1], 'GOOD')]", "unknown polarity 'GOOD'"),
        (ASTE + "a b\n", "line 3: expected words####"),
        (XML_2014.replace('to="16"', 'to="99"'), "sentence a:1: the span [13,99) lies outside"),
        (XML_2014.replace('"wer"', '"soup"'), "the term 'soup' is not at [13,16)"),
        (XML_2014[:-20], "not valid XML"),
    ],
    ids=lambda value: str(value)[:20].encode("ascii", "ignore").decode(),
)
def test_bad_input_gets_one_message_with_its_place(tmp_path, content, expected):
    assert expected in refusal(save(tmp_path / "bad", content))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named(tmp_path, encoding):
    path = save(tmp_path / "a.conll", "café\tB-ASPECT\n".encode(encoding))
    assert "--encoding" in refusal(path)
    assert read(path, encoding=encoding)[0][0].text == "café"


def test_nilc_files(corpora):
    assert read(fetch("nilc/laptops-test.data"))[0][0].terms is None
    for domain, found in [("laptops", 116), ("restaurants", 440)]:
        reviews, _ = read(fetch(f"nilc/{domain}-submitted.xml"))
        assert (len(reviews), sum(len(review.terms) for review in reviews)) == (800, found)
