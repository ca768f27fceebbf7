"""Both papers' tables, measured beside the published figures, written into docs/results.md.

Runs are kept in runs/papers, and a finished one is not run again. It needs the `all` extra.
"""

import argparse
from collections import Counter
from pathlib import Path

from baseline_rows import FEATURE_ROWS, MEASURES, RESULTS, baseline_rows
from matplotlib.figure import Figure
from neural_rows import SEEDS, cpu_seconds, spread, table, trained, write_tables

from reviewspan.data_prep.splits import load_splits
from reviewspan.modeling.words import tags_from_terms

DOCS = Path(__file__).parents[1] / "docs"
TAGS = ("B-ASPECT", "I-ASPECT", "B-SENTIMENT", "I-SENTIMENT", "O")
LABELS = ("ASPECT", "SENTIMENT")

# A row's name: the name of its runs, and their flags.
AIRY_ROWS = {
    "BERT": ("paper-softmax", "--recipe=paper-softmax"),
    "BERT+CRF, 3 epochs": ("paper", "--recipe=paper"),
    "BERT+CRF, 4 epochs": ("paper-4-epochs", "--recipe=paper --num_train_epochs=4"),
    "First-subword CRF": ("first-subword", "--recipe=first-subword"),
}
CURVES = ("BERT", "BERT+CRF, 3 epochs")  # their last seed validates as it goes

# Winatmoko, Septiandri and Sutiono: Tables 1, 2 and 3.
PUBLISHED_COUNTS = ((7005, 2292, 9646, 4265, 39897), (1758, 584, 2384, 1067, 9706))
BILSTM = "Bi-LSTM of Fernando et al., not rerun"
PUBLISHED_TAGS = {
    "argmax": (77.7, 59.2, 81.0, 39.1, 85.1),
    BILSTM: (91.6, 87.3, 93.9, 88.6, 95.7),
    "BERT": (91.6, 86.3, 93.2, 86.2, 95.2),
    "BERT+CRF, 3 epochs": (92.4, 86.2, 93.8, 88.7, 95.4),
}
PUBLISHED_ENTITIES = {
    "argmax": "81, 85",
    BILSTM: "89, 91",
    "BERT": "91, 92",
    "BERT+CRF, 4 epochs": "92, 93",
}
# Balage Filho and Pardo: Tables 1 and 2, from the baseline to "+ Frame".
PUBLISHED_SEMEVAL = {
    "restaurants": (
        (52.54, 42.76, 47.15),
        (83.76, 68.69, 75.48),
        (83.38, 68.16, 75.01),
        (83.45, 68.07, 74.98),
        (82.79, 67.46, 74.34),
        (87.72, 34.03, 49.04),
    ),
    "laptops": (
        (44.31, 29.81, 35.64),
        (80.87, 39.44, 53.03),
        (78.83, 39.29, 52.44),
        (79.93, 39.60, 52.96),
        (78.22, 38.99, 52.04),
        (83.62, 14.83, 25.19),
    ),
}


def airy_runs():
    runs = {}
    for row, (name, flags) in AIRY_ROWS.items():
        runs[row] = [
            trained(
                RESULTS / f"airy-{name}-{seed}",
                *f"{flags} --dataset=airy --seed={seed}".split(),
                "--eval_steps=47" if row in CURVES and seed == SEEDS[-1] else "--eval_strategy=no",
            )
            for seed in SEEDS
        ]
    return runs


def label_counts():
    splits = load_splits("airy")
    rows = []
    parts = {"Train and validation": splits.train + splits.validation, "Test": splits.test}
    for (part, reviews), published in zip(parts.items(), PUBLISHED_COUNTS, strict=True):
        counts = Counter()
        for review in reviews:
            words = [(word.start, word.end) for word in review.words]
            counts.update(tags_from_terms(words, review.terms, keep_orphans=True))
        rows += [[f"{part}, published", *published], [part, *(counts[tag] for tag in TAGS)]]
    return table(["Words", *TAGS], rows)


def airy_tables(runs, argmax):
    scores = {"argmax": [argmax["scores"]], BILSTM: []}
    scores |= {row: [run.scores["test"] for run in seeds] for row, seeds in runs.items()}
    seconds = {row: cpu_seconds(seeds) for row, seeds in runs.items()}
    seconds["argmax"] = argmax["train_cpu_seconds"]

    def cell(row, key, **style):
        return spread([seed[key] for seed in scores[row]], **style) if scores[row] else ""

    by_tag, by_term = [], []
    for row in scores:
        if row in PUBLISHED_TAGS:
            by_tag.append([f"{row}, published", *PUBLISHED_TAGS[row]])
        if scores[row]:
            by_tag.append([row, *(cell(row, f"tag_{tag}_f1") for tag in TAGS)])
        keys = [f"{kind}_{label}_f1" for kind in ("merged", "span") for label in LABELS]
        by_term.append(
            [
                row,
                PUBLISHED_ENTITIES.get(row, ""),
                *(cell(row, key) for key in [*keys, "span_mean_f1"]),
                cell(row, "invalid_bio", scale=1, digits=0),
                f"{seconds[row] / 60:.1f}" if row in seconds else "",
            ]
        )
    measures = ["Merged A", "Merged S", "Span A", "Span S", "Span mean", "Invalid BIO"]
    return {
        "airy-tags": table(["Per-tag F1", *TAGS], by_tag),
        "airy-terms": table(["F1", "Published A, S", *measures, "CPU minutes"], by_term),
    }


def semeval_table(domain, baselines):
    dataset = f"semeval14-{domain}"
    published = dict(zip(["dictionary", *FEATURE_ROWS], PUBLISHED_SEMEVAL[domain], strict=True))
    rows = [
        [
            row["system"] + (", authors' columns" if row["authors_columns"] else ""),
            " / ".join(f"{figure:.2f}" for figure in published[row["system"]]),
            *(spread([row["scores"][f"span_{measure}"]], digits=2) for measure in MEASURES),
            f"{row['train_cpu_seconds'] / 60:.1f}",
        ]
        for row in baselines.values()
        if row["dataset"] == dataset
    ]
    return table(["System", "Published P / R / F1", "P", "R", "F1", "CPU minutes"], rows)


def plot_curves(runs):
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes = figure.subplots()
    for row, marker in zip(CURVES, "so", strict=True):
        points = [entry for entry in runs[row][-1].history if "eval_f1" in entry]
        scores = [100 * entry["eval_span_mean_f1"] for entry in points]
        axes.plot([entry["step"] for entry in points], scores, marker=marker, label=row)
    axes.set(xlabel="Training steps", ylabel="Validation exact-span F1")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(DOCS / "images" / "validation-curves.png", dpi=110)


def main():
    parts = ["airy", *PUBLISHED_SEMEVAL]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    baselines = baseline_rows()
    for part in args.only:
        if part == "airy":
            runs = airy_runs()
            tables = {"airy-counts": label_counts(), **airy_tables(runs, baselines["airy-argmax"])}
            plot_curves(runs)
        else:
            tables = {part: semeval_table(part, baselines)}
        write_tables(DOCS / "results.md", tables)


if __name__ == "__main__":
    main()
