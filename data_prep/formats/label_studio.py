"""Label Studio: its JSON and JSON-MIN exports, and tasks and a labelling config to import."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from reviewspan.data_prep.formats.jsonl import (
    gather_meta,
    id_of,
    spread_meta,
    to_json,
    write_lines,
)
from reviewspan.data_prep.formats.links import Link, Mark, one_per_id, settle_pairs, terms_and_pairs
from reviewspan.data_prep.formats.offsets import Locator
from reviewspan.data_prep.formats.polarity import polarity_in
from reviewspan.data_prep.formats.reading import (
    ASPECT,
    OPINION,
    Reading,
    Row,
    at,
    need,
    objects,
    optional,
)
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import POLARITIES, Review

# Label Studio numbers tasks itself, so our id travels in the task's data.
_ID = "review_id"
_IMPLICIT = "implicit_aspect"
_TERM_POLARITY = "term_polarity"
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at"}
_BOOKKEEPING |= {"lead_time", "agreement"}
_RESERVED = {"text", _ID, "meta"}
_USUAL_TEXT_KEYS = ("text", "review", "review_text", "content", "sentence", "comment", "body")


@dataclass
class _Task:
    """A task's data and the results of one annotation of it, if it has any."""

    id: str
    data: dict[str, Any]
    results: list[dict[str, Any]] | None


def is_task(fields: dict[str, Any]) -> bool:
    return type(fields.get("data")) is dict and "text" not in fields


def is_min_record(fields: dict[str, Any]) -> bool:
    return "annotation_id" in fields or any(map(_is_spans, fields.values()))


def read_tasks(rows: Sequence[Row], reading: Reading) -> list[Review]:
    reading.format_name = "Label Studio JSON"
    tasks = []
    for number, (place, fields) in enumerate(rows, 1):
        with at(place):
            data = need(fields, "data", dict)
            task_id = id_of(fields, str(number))
            annotations = objects(fields, "annotations") or objects(fields, "completions")
            done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
            results = [objects(annotation, "result") for annotation in sorted(done, key=_rank)]
            tasks += [_Task(task_id, data, r) for r in results] or [_Task(task_id, data, None)]
    return _reviews(tasks, reading)


def read_min(rows: Sequence[Row], reading: Reading) -> list[Review]:
    """JSON-MIN has a flat record for each annotation, with spans under their control's name."""
    reading.format_name = "Label Studio JSON-MIN, which holds no relations"
    records = [fields for _, fields in rows]
    controls = {key for fields in records for key, value in fields.items() if _is_spans(value)}
    ranked = []
    for number, (place, fields) in enumerate(rows, 1):
        with at(place):
            spans = [span for key in sorted(controls) for span in objects(fields, key)]
        results = [{"type": "labels", "value": span} for span in spans]
        not_data = {*controls, *_BOOKKEEPING, _IMPLICIT, _TERM_POLARITY}
        data = {key: value for key, value in fields.items() if key not in not_data}
        annotated = spans or fields.get("annotation_id") not in (None, "")
        task = _Task(id_of(fields, str(number)), data, results if annotated else None)
        ranked.append((_rank(fields), task))
    order = {task_id: i for i, task_id in enumerate(dict.fromkeys(task.id for _, task in ranked))}
    ranked.sort(key=lambda item: (order[item[1].id], item[0]))
    return _reviews([task for _, task in ranked], reading)


def _is_spans(value: Any) -> bool:
    first = value[0] if type(value) is list and value else None
    return type(first) is dict and "start" in first and "labels" in first


def _rank(annotation: dict[str, Any]) -> tuple[bool, str]:
    when = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(when)


def _reviews(tasks: Sequence[_Task], reading: Reading) -> list[Review]:
    text_key = _text_key(tasks)
    reviews = []
    for task in tasks:
        with at(f"task {task.id}"):
            reviews.append(_review(task, text_key, reading))
    rule = "ground truth wins, and then the latest"
    return settle_pairs(one_per_id(reviews, reading.notes.add, rule))


def _text_key(tasks: Sequence[_Task]) -> str:
    """The project names its own keys. The text's is the one that holds the quoted spans."""
    holds: Counter[str] = Counter()
    for task in tasks:
        values = [result.get("value") for result in task.results or ()]
        spans = [value for value in values if type(value) is dict and "start" in value]
        for key, text in task.data.items():
            if type(text) is str and key != _ID:
                holds[key] += sum(_quote_score(text, span) for span in spans)
    best = [key for key, count in holds.items() if count == max(holds.values())]
    usual = [key for name in _USUAL_TEXT_KEYS for key in best if key.lower() == name]
    if usual or len(best) == 1:
        return (usual or best)[0]
    raise ReviewspanError(
        f"cannot tell which key of a task's data is the review ({', '.join(best) or 'none is text'}"
        '); name it "text"'
    )


def _quote_score(text: str, span: dict[str, Any]) -> int:
    quote, start = span.get("text"), span["start"]
    if type(quote) is not str or type(start) is not int:
        return 0
    return 2 if text.startswith(quote, min(abs(start), len(text))) else quote in text


def _review(task: _Task, text_key: str, reading: Reading) -> Review:
    text = need(task.data, text_key, str)
    meta = gather_meta(task.data, {text_key, _ID, "meta"})
    review = Review(id_of(task.data, task.id, _ID), text, meta=meta)
    if task.results is None:
        return review
    locator = Locator(text, lambda kind: reading.notes.add(kind, f"review {review.id}"))
    marks: list[Mark] = []
    links: list[Link] = []
    polarity_of: dict[object, str | None] = {}
    for number, result in enumerate(task.results):
        key, kind = str(result.get("id", number)), result.get("type")
        if kind == "relation":
            ends = [str(result.get("from_id")), str(result.get("to_id"))]
            source, target = ends[::-1] if result.get("direction") == "left" else ends
            links += [Link(source, target, name) for name in _names(result, "labels") or [""]]
        elif kind == "labels":
            value = need(result, "value", dict)
            span = need(value, "start", int), need(value, "end", int)
            quote = optional(value, "text", str)
            span = locator.quoted(*span, quote) if quote else locator.unquoted([span])[0]
            marks += [Mark(key, span, label) for label in _names(value, "labels")]
            if not value.get("labels"):
                reading.notes.add("spans without a label, left out", f"review {review.id}")
        elif kind == "choices" and "start" in (value := need(result, "value", dict)):
            choices = _names(value, "choices")
            if result.get("from_name") == _IMPLICIT:
                links += [Link(key, key, choice) for choice in choices]
            elif polarity := next(filter(None, map(polarity_in, choices)), None):
                polarity_of[key] = polarity
        else:
            reading.notes.add(f"results of the type {kind}, not read", f"review {review.id}")
    marks = [replace(mark, polarity=polarity_of.get(mark.key)) for mark in marks]
    terms, pairs = terms_and_pairs(text, marks, links, reading.options.label_map)
    return replace(review, terms=terms, pairs=pairs)


def _names(fields: dict[str, Any], key: str) -> list[str]:
    return [str(name) for name in optional(fields, key, list) or ()]


def task_with_predictions(review: Review) -> dict[str, Any]:
    """A task in which the review's terms and pairs are a prediction to correct."""
    prediction: dict[str, Any] = {"model_version": "reviewspan", "result": _results(review)}
    if scores := [term.score for term in review.terms or () if term.score is not None]:
        prediction["score"] = min(scores)
    return {"data": _data(review), "predictions": [prediction]}


def write(reviews: Iterable[Review], path: Path) -> None:
    """Tasks in which the terms and pairs are finished annotations."""
    tasks = [
        {
            "data": _data(review),
            "annotations": [] if review.terms is None else [{"result": _results(review)}],
        }
        for review in reviews
    ]
    write_lines(["[", ",\n".join(map(to_json, tasks)), "]"], path)


def _data(review: Review) -> dict[str, Any]:
    return {"text": review.text, _ID: review.id, **spread_meta(review.meta, _RESERVED)}


def _results(review: Review) -> list[dict[str, Any]]:
    terms, pairs = review.terms or (), review.pairs or ()

    def region(index: int, control: str, kind: str, name: str) -> dict[str, Any]:
        term = terms[index]
        value = {"start": term.start, "end": term.end, "text": term.text, kind: [name]}
        names = {"id": f"term{index}", "from_name": control, "to_name": "text"}
        return {**names, "type": kind, "value": value}

    results = []
    for index, term in enumerate(terms):
        score = {} if term.score is None else {"score": term.score}
        results.append(region(index, "label", "labels", term.label) | score)
        if term.polarity:
            results.append(region(index, _TERM_POLARITY, "choices", term.polarity))
    for pair in pairs:
        if pair.aspect is None:
            results.append(region(pair.opinion, _IMPLICIT, "choices", pair.polarity or "unknown"))
        else:
            ends = {"from_id": f"term{pair.aspect}", "to_id": f"term{pair.opinion}"}
            labels = [pair.polarity] if pair.polarity else []
            results.append({"type": "relation", **ends, "direction": "right", "labels": labels})
    return results


def labelling_config(
    labels: Iterable[str], with_pairs: bool, with_term_polarity: bool = False
) -> str:
    """The XML to paste into a project's Labeling Interface, to suit the tasks written here."""
    lines = _control("Labels", 'name="label" toName="text"', labels)
    lines.append('<Text name="text" value="$text"/>')
    if with_term_polarity:
        lines += _span_choices(_TERM_POLARITY, "Polarity of this term", "conflict")
    if with_pairs:
        lines += _control("Relations", "", POLARITIES)
        lines += _span_choices(_IMPLICIT, "If this opinion names no aspect: polarity", "unknown")
    return "\n".join(["<View>", *(f"  {line}" for line in lines), "</View>\n"])


def config_for(reviews: Sequence[Review]) -> str:
    terms = [term for review in reviews for term in review.terms or ()]
    return labelling_config(
        sorted({term.label for term in terms}) or [ASPECT, OPINION],
        with_pairs=any(review.pairs for review in reviews),
        with_term_polarity=any(term.polarity for term in terms),
    )


def _span_choices(name: str, heading: str, last_choice: str) -> list[str]:
    attributes = f'name="{name}" toName="text" perRegion="true" showInline="true"'
    inner = [
        f'<Header size="5" value="{heading}"/>',
        *_control("Choices", attributes, [*POLARITIES, last_choice]),
    ]
    return ['<View visibleWhen="region-selected">', *(f"  {line}" for line in inner), "</View>"]


def _control(tag: str, attributes: str, values: Iterable[str]) -> list[str]:
    options = [f"  <{tag.removesuffix('s')} value={quoteattr(value)}/>" for value in values]
    return [f"<{tag} {attributes}".rstrip() + ">", *options, f"</{tag}>"]
