"""An analysis as text for a terminal."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from reviewspan.metrics.errors import KINDS
from reviewspan.metrics.table import columns, names_between, percent, word_measure_names

Results = Mapping[str, Any]

_CONTEXT = 40  # characters shown on either side of a mistake


def summary(results: Results) -> str:
    parts = [_heading, _spans, _pairs, _confidence, _words, _errors, _examples, _comparison]
    return "\n\n".join(filter(None, ("\n".join(part(results)) for part in parts)))


def _heading(results: Results) -> Iterator[str]:
    yield f"Reviews scored: {results['reviews']:,}"
    if "reviews_in_training" in results:
        yield f"Of these, the model was trained on: {results['reviews_in_training']:,}"
    yield (
        f"Terms: {results['span_gold']:,} gold, {results['span_found']:,} found, "
        f"{results['span_right']:,} right"
    )


def _spans(results: Results) -> Iterator[str]:
    labels = names_between(list(results), "span_", "_recall")
    rows = [["Exact span (lenient)", "precision", "recall", "F1"]]
    rows += [_row(label, results, f"span_{label}") for label in labels]
    rows.append(_row("micro", results, "span"))
    rows.append(["mean of the labels", "", "", percent(results["span_mean_f1"])])
    for name in ("seen", "unseen"):
        if f"{name}_gold" in results:
            rows.append(_row(f"{name} in training ({results[f'{name}_gold']:,})", results, name))
    yield columns(rows)
    yield f"95% bootstrap interval of micro F1: {_range(results['span_f1_interval'])}"
    yield f"Exact-span F1 (strict, micro): {percent(results['strict_span_f1'])}"
    yield f"Invalid BIO sequences: {results['invalid_bio']:,}"


def _pairs(results: Results) -> Iterator[str]:
    if "pair_f1" in results:
        rows = [_row(name, results, name) for name in ("pair", "triplet")]
        yield columns([["Exact pairs", "precision", "recall", "F1"], *rows])
        yield f"95% bootstrap interval of triplet F1: {_range(results['triplet_f1_interval'])}"


def _confidence(results: Results) -> Iterator[str]:
    if "by_min_score" in results:
        measures = [name for name in ("span", "triplet") if f"{name}_calibration_error" in results]
        rows = [["--min-score"]]
        rows[0] += [word for name in measures for word in (f"{name} precision", "recall", "F1")]
        for scores in results["by_min_score"]:
            cells = (cell for name in measures for cell in _row(name, scores, name)[1:])
            rows.append([f"{scores['min_score']:g}", *cells])
        yield columns(rows)
        errors = (f"{name} {results[f'{name}_calibration_error']:.3f}" for name in measures)
        yield f"Expected calibration error: {', '.join(errors)}"


def _words(results: Results) -> Iterator[str]:
    names = word_measure_names(list(results))
    yield columns([[name, percent(results[key])] for key, name in names.items()])


def _errors(results: Results) -> Iterator[str]:
    rows = [[f"{kind}: {KINDS[kind]}", f"{count:,}"] for kind, count in results["errors"].items()]
    yield columns([["Errors", ""], *rows])


def _examples(results: Results) -> Iterator[str]:
    for kind, examples in results.get("examples", {}).items():
        for example in examples:
            terms = {side: example[side] for side in ("gold", "predicted") if example[side]}
            start = max(min(term["start"] for term in terms.values()) - _CONTEXT, 0)
            end = max(term["end"] for term in terms.values()) + _CONTEXT
            # repr keeps a review's line breaks and escape codes from acting on the terminal.
            sides = (f"{side} {term['text']!r} {term['label']}" for side, term in terms.items())
            yield f"{kind}, review {example['id']!r}: {', '.join(sides)}"
            yield f"  {example['text'][start:end]!r}"


def _comparison(results: Results) -> Iterator[str]:
    if "against" in results:
        yield f"Paired bootstrap: these predictions minus those of {results['against']}"
        rows = [["", "difference", "95% interval", "p"]]
        for key, test in results["comparison"].items():
            name = key.replace("_", " ").replace("f1", "F1")
            difference = f"{100 * test['difference']:+.2f}"
            rows.append([name, difference, _range(test["interval"]), f"{test['p_value']:.4f}"])
        yield columns(rows)


def _row(name: str, results: Results, prefix: str) -> list[str]:
    return [name, *(percent(results[f"{prefix}_{end}"]) for end in ("precision", "recall", "f1"))]


def _range(interval: Sequence[float]) -> str:
    return " to ".join(map(percent, interval))
