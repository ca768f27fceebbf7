"""Scores as plain-text tables."""

from collections.abc import Mapping, Sequence

Scores = Mapping[str, float]


def score_table(scores_by_split: Mapping[str, Scores]) -> str:
    """One row for each measure, under its own name, and one column for each split."""
    keys = dict.fromkeys(key for scores in scores_by_split.values() for key in scores)
    rows = [["", *scores_by_split]]
    for key, name in _measure_names(list(keys)).items():
        if key in keys:
            show = str if key == "invalid_bio" else percent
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


def percent(share: float) -> str:
    return f"{100 * share:.2f}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Names to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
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
    for tag in names_between(keys, "tag_", "_f1"):
        names[f"tag_{tag}_f1"] = f"Per-tag F1, {tag}"
    for label in names_between(keys, "merged_", "_f1"):
        names[f"merged_{label}_f1"] = f"Merged per-word F1, {label}"
    return names | {
        "pair_f1": "Pair F1",
        "triplet_f1": "Triplet F1",
        "invalid_bio": "Invalid BIO sequences",
    }
