"""Scores as plain-text tables."""

from collections.abc import Mapping, Sequence

Scores = Mapping[str, float]


def score_table(scores_by_split: Mapping[str, Scores]) -> str:
    """One row for each measure, under its own name, and one column for each split."""
    keys = dict.fromkeys(key for scores in scores_by_split.values() for key in scores)
    rows = [["", *scores_by_split]]
    for key, name in _measure_names(list(keys)).items():
        if key in keys:
            show = "{:,.0f}".format if key in ("invalid_bio", "reviews_per_second") else percent
            cells = [show(s[key]) if key in s else "-" for s in scores_by_split.values()]
            rows.append([name, *cells])
    return columns(rows)


def names_between(keys: Sequence[str], prefix: str, suffix: str) -> list[str]:
    """The labels or tags that keys such as `merged_ASPECT_f1` name."""
    names = (
        key[len(prefix) : -len(suffix)]
        for key in keys
        if key.startswith(prefix) and key.endswith(suffix)
    )
    return [name for name in names if name]


def word_measure_names(keys: Sequence[str]) -> dict[str, str]:
    """The printed name of each per-word measure among `keys`."""
    titles = {"tag_": "Per-tag F1", "merged_": "Merged per-word F1"}
    return {
        f"{prefix}{name}_f1": f"{title}, {name}"
        for prefix, title in titles.items()
        for name in names_between(keys, prefix, "_f1")
    }


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Names to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:], strict=True)]).rstrip()
        for name, *cells in rows
    )


def _measure_names(keys: Sequence[str]) -> dict[str, str]:
    names = {
        "span_precision": "Exact-span precision (lenient, micro)",
        "span_recall": "Exact-span recall (lenient, micro)",
        "span_f1": "Exact-span F1 (lenient, micro)",
    }
    labels = names_between(keys, "span_", "_recall")
    if len(labels) > 1:
        names |= {f"span_{label}_f1": f"  {label}" for label in labels}
        names["span_mean_f1"] = "  mean of the labels"
    names["strict_span_f1"] = "Exact-span F1 (strict, micro)"
    names |= word_measure_names(keys)
    return names | {
        "pair_f1": "Pair F1",
        "triplet_f1": "Triplet F1",
        "invalid_bio": "Invalid BIO sequences",
        "reviews_per_second": "Reviews a second",
    }
