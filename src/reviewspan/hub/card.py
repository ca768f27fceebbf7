"""The model card."""

import hashlib
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from reviewspan.data_prep.corpora import CORPORA
from reviewspan.hub.contents import WORD_FILES
from reviewspan.hub.provenance import Provenance, read_provenance
from reviewspan.metrics.table import score_table
from reviewspan.modeling.pairing import REACH
from reviewspan.modeling.record import MAX_CHARACTERS
from reviewspan.modeling.settings import Settings
from reviewspan.taggers.folders import read_config

_TASK = "token-classification"
_MEASURES = {
    "span_f1": "Exact-span F1 (micro)",
    "span_mean_f1": "Exact-span F1 (mean of the labels)",
    "triplet_f1": "Triplet F1",
}
_BASELINES = {
    "argmax": "a table of each training word's commonest tag",
    "dictionary": "a list of the training terms",
    "nilc": "a CRF over word features",
}
_SEAL = "<!-- Written by reviewspan; once edited, it is kept on the next upload. {} -->\n"
_WITH_REVIEWSPAN = """\
With reviewspan, which runs no code from this repo:

```python
from reviewspan import Extractor

extractor = Extractor.from_pretrained("{repo_id}")
review = extractor.extract("{text}")
for term in review.terms:
    print(term.text, term.label, term.start, term.end)
```"""
_WITH_TRANSFORMERS = """\
With only `pip install transformers torch pytorch-crf`, which runs this repo's Python files:

```python
from transformers import pipeline

find = pipeline("token-classification", model="{repo_id}", trust_remote_code=True)
for term in find("{text}"):
    print(term["word"], term["entity_group"], term["start"], term["end"])
```"""
_EXAMPLES = {"en": "The pool was cold", "id": "kolam renangnya dingin"}


def write_card(folder: Path, repo_id: str, languages: Sequence[str] = ()) -> str:
    config, origin = read_config(folder), read_provenance(folder)
    if origin.dataset:
        languages = list(dict.fromkeys([*languages, CORPORA[origin.dataset].language]))
    text = next((_EXAMPLES[code] for code in languages if code in _EXAMPLES), _EXAMPLES["en"])
    snippets = [_WITH_REVIEWSPAN] + [_WITH_TRANSFORMERS] * (config["kind"] == "encoder")
    sections = {
        f"# {_plain(repo_id)}": _introduction(config, origin),
        "## Use": [snippet.format(repo_id=repo_id, text=text) for snippet in snippets],
        "## Scores": _scores(origin),
        "## Training": _training(origin),
        "## Limits": ["\n".join(f"- {limit}" for limit in _limits(config))],
    }
    blocks = [f"---\n{_metadata(config, origin, repo_id, languages).to_yaml()}\n---"]
    for heading, paragraphs in sections.items():
        blocks += [heading, *paragraphs]
    return _sealed("\n\n".join(blocks) + "\n\n")


def is_generated(card: str) -> bool:
    """Whether a card is as `write_card` wrote it, and so holds nothing of the user's."""
    return card == _sealed(card.rpartition("<!--")[0])


def _sealed(text: str) -> str:
    return text + _SEAL.format(hashlib.sha256(text.encode()).hexdigest()[:16])


def _metadata(
    config: dict[str, Any], origin: Provenance, repo_id: str, languages: Sequence[str]
) -> ModelCardData:
    dataset = origin.dataset or ""
    results = [
        EvalResult(
            _TASK,
            dataset,
            dataset,
            "f1",
            round(scores[key], 4),
            dataset_split=part,
            metric_name=name,
        )
        for part, scores in origin.scores.items()
        for key, name in _MEASURES.items()
        if part in origin.public_splits and key in scores
    ]
    return ModelCardData(
        base_model=origin.base_model,
        language=list(languages) or None,
        datasets=[dataset] if dataset else None,
        library_name="transformers" if config["kind"] == "encoder" else "reviewspan",
        pipeline_tag=_TASK,
        tags=["reviewspan", "aspect-based-sentiment-analysis", "aspect-term-extraction"],
        metrics=["f1"] if origin.scores else None,
        model_name=repo_id.partition("/")[2] if results else None,
        eval_results=results or None,
    )


def _introduction(config: dict[str, Any], origin: Provenance) -> Iterator[str]:
    settings = Settings.from_config(config)
    top = "a softmax layer" if settings.head == "softmax" else "a CRF"
    encoder = _plain(origin.base_model or "a transformer encoder")
    design = _BASELINES.get(config["kind"], f"{encoder} with {top} on top")
    if config["kind"] == "onnx":
        design += ", exported to ONNX in int8"
    if config["kind"] == "student":
        design = f"a small recurrent network with {top} on top, taught by a larger model"
    yield f"A reviewspan model that finds terms in reviews. It is {design}."
    yield f"Labels: {_listed(settings.term_labels)}."
    if settings.has_pairs:
        polarities = _listed(filter(None, settings.polarities))
        yield (
            f"It also links each opinion ({_listed(settings.opinion_labels)}) to what it is about"
            + (f", with a polarity: {polarities}." if polarities else ".")
        )


def _scores(origin: Provenance) -> Iterator[str]:
    if not origin.scores:
        sample = origin.dataset == "sample"
        yield (
            "None are given, as the sample's reviews are invented." if sample else "None recorded."
        )
        return
    titles = {
        part: f"{origin.dataset if part in origin.public_splits else 'own'} {part}"
        for part in origin.scores
    }
    notes = ["Percentages, from one run."]
    if "validation" in titles:
        notes.append("Validation reviews serve to choose settings, so their scores may flatter.")
    if titles.keys() - origin.public_splits:
        notes.append(
            '"Own" means the uploader\'s selection of reviews, which is not published here.'
        )
    yield " ".join(notes)
    table = score_table({titles[part]: scores for part, scores in origin.scores.items()})
    yield textwrap.indent(table, "    ")


def _training(origin: Provenance) -> Iterator[str]:
    if origin.train_reviews is None:
        yield "Not recorded."
        return
    sources = [f"the dataset `{origin.dataset}`"] if origin.dataset else []
    if origin.own_data:
        sources.append("the uploader's own data, which is not published here")
    data = " and ".join(sources) or "a dataset"
    yield f"Trained on {origin.train_reviews:,} reviews from {data}."
    if origin.dataset:
        corpus = CORPORA[origin.dataset]
        yield f"Data: {corpus.credit}. Terms of use: {corpus.terms_of_use}."
    rows = (f"| `{name}` | {_plain(str(value))} |" for name, value in origin.settings.items())
    yield "\n".join(["| Setting | Value |", "|---|---|", *rows])


def _limits(config: dict[str, Any]) -> Iterator[str]:
    settings = Settings.from_config(config)
    yield "It was trained on one kind of review. Score it on your own before you rely on it."
    yield f"A review may have up to {MAX_CHARACTERS:,} characters."
    if config["kind"] in WORD_FILES:
        yield f"`{WORD_FILES[config['kind']]}` holds words of the training reviews."
    if config["kind"] in _BASELINES:
        yield "It gives no pairs and no term scores."
        return
    yield f"A long review is read in overlapping windows of {settings.window} subwords."
    yield "Terms are unbroken spans, and never overlap."
    if settings.lowercase:
        yield "It reads text in lower case. Terms and offsets are those of the text as given."
    if settings.skip_emoji:
        yield "It does not read emoji."
    if settings.by_sentence:
        yield "It reads each sentence alone, so no term or pair spans two."
    if settings.has_pairs:
        yield f"It links no terms that are more than {REACH} words apart."
    else:
        yield "It does not link opinions to aspects, and gives no polarity."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(_plain, names))


def _plain(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
