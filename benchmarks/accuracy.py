"""The recipes' accuracy on three seeds: on each corpus, from few labels, and on text as typed.

    python benchmarks/accuracy.py

Each run's figures are kept in runs/accuracy, and a finished one is not run again. It rewrites its
tables and its plot in docs/results.md.
"""

import json
import statistics
from dataclasses import replace
from pathlib import Path

from as_typed import as_typed, in_tens
from neural_rows import SEEDS, spread, table, trained, write_tables

from reviewspan import Extractor, Pair
from reviewspan.data_prep.splits import load_test
from reviewspan.metrics.confidence import confidence
from reviewspan.metrics.scores import compute_scores

RESULTS = Path("runs/accuracy")
DOCS = Path(__file__).parents[1] / "docs"
# Dataset: its recipe, its measure, and the best published figure that we found.
CORPORA = {
    "airy": ("default", "span_mean_f1", "92.14, IndoBERT-large"),
    "semeval14-laptops": ("english", "span_f1", "87.93, GRACE"),
    "semeval14-restaurants": ("english", "span_f1", "92.0, ACE"),
    "airy-triplets": ("default", "triplet_f1", "79.55, mT5"),
    "aste-14res": ("english", "triplet_f1", "76.30"),
    "aste-14lap": ("english", "triplet_f1", "66.71"),
}
SIZES = (50, 250, 500, 1000, 3000)


def nearest_aspect(review, implicit):
    """The model's terms, with each opinion on the aspect that is fewest characters away.

    In a review with no aspect, its opinions pair with an implicit one if the corpus has such.
    """
    terms = review.terms
    aspects = [index for index, term in enumerate(terms) if term.label == "ASPECT"]

    def nearest(opinion):
        gaps = {i: max(terms[i].start - opinion.end, opinion.start - terms[i].end) for i in aspects}
        return min(gaps, key=gaps.get, default=None)

    pairs = [Pair(nearest(term), i) for i, term in enumerate(terms) if term.label == "OPINION"]
    return replace(review, pairs=tuple(pairs) if aspects or implicit else ())


def figures_of(folder, dataset):
    gold = load_test(dataset)
    extract = Extractor.from_pretrained(folder).extract_many
    found = list(extract(gold))
    figures = compute_scores(gold, found) | confidence(list(zip(gold, found, strict=True)))
    if "pair_f1" in figures:
        implicit = any(pair.aspect is None for review in gold for pair in review.pairs)
        by_rule = [nearest_aspect(review, implicit) for review in found]
        figures["nearest_pair_f1"] = compute_scores(gold, by_rule)["pair_f1"]
    for name, change in {"typed": as_typed, "joined": in_tens}.items():
        if dataset.startswith("airy"):
            changed = change(gold)
            figures[name] = compute_scores(changed, list(extract(changed)))["span_mean_f1"]
    return figures


def measured(dataset, recipe, seed, size=SIZES[-1], train=trained):
    few = size < SIZES[-1]
    folder = RESULTS / f"{dataset}-{recipe}{f'-{size}' * few}-{seed}"
    if not (saved := folder.with_suffix(".json")).is_file():
        flags = [f"--dataset={dataset}", f"--recipe={recipe}", f"--seed={seed}"]
        if few:
            flags.append(f"--max_train_reviews={size}")
        if recipe == "nilc":
            flags.append("--features=word")  # its other features are for English
        if few and recipe == "default":
            # Whoever has few labels has no thousand more to choose an epoch by.
            flags += ["--load_best_model_at_end=False", "--eval_strategy=no"]
        train(folder, *flags, "--score_test=False")
        saved.write_text(json.dumps(figures_of(folder, dataset)), encoding="utf-8")
    return json.loads(saved.read_bytes())


def over_seeds(dataset, key, recipe=None, size=SIZES[-1], seeds=SEEDS):
    return [measured(dataset, recipe or CORPORA[dataset][0], seed, size)[key] for seed in seeds]


def corpus_rows():
    for dataset, (recipe, measure, published) in CORPORA.items():
        error = spread(over_seeds(dataset, "span_calibration_error"), scale=1, digits=3)
        yield [
            f"`{dataset}`",
            f"`{recipe}`",
            spread(over_seeds(dataset, measure)),
            published,
            error,
        ]


def pair_rows():
    for dataset, (_, measure, _) in CORPORA.items():
        if measure == "triplet_f1":
            keys = ("span_mean_f1", "pair_f1", "nearest_pair_f1")
            error = spread(over_seeds(dataset, "triplet_calibration_error"), scale=1, digits=3)
            yield [f"`{dataset}`", *(spread(over_seeds(dataset, key)) for key in keys), error]


def plot(curves):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for (recipe, points), marker in zip(curves.items(), "osD", strict=True):
        axes.plot(SIZES, [100 * statistics.mean(p) for p in points], marker=marker, label=recipe)
    axes.set(xscale="log", xlabel="Labelled reviews", ylabel="Exact-span F1", ylim=(55, 95))
    axes.set_xticks(SIZES, map(str, SIZES))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(DOCS / "images" / "few-labels.png", dpi=110)


def main():
    curves = {
        recipe: [over_seeds("airy", "span_mean_f1", recipe, size, seeds) for size in SIZES]
        for recipe, seeds in {"default": SEEDS, "paper": SEEDS, "nilc": SEEDS[:1]}.items()
    }
    plot(curves)
    corpora = ["Corpus", "Recipe", "F1", "Best published", "Calibration error of terms"]
    pairs = [
        "Corpus",
        "Span F1",
        "Pair F1",
        "Pair F1, nearest aspect",
        "Calibration error of pairs",
    ]
    clean = over_seeds("airy", "span_mean_f1")
    changes = [
        spread(new - old for new, old in zip(over_seeds("airy", key), clean, strict=True))
        for key in ("typed", "joined")
    ]
    tables = {
        "corpora": table(corpora, corpus_rows()),
        "pairs": table(pairs, pair_rows()),
        "few-labels": table(
            ["Labelled reviews", *SIZES],
            ([f"`{recipe}`", *map(spread, points)] for recipe, points in curves.items()),
        ),
        "as-typed": table(["Change in F1", "As typed", "Ten joined"], [["`default`", *changes]]),
    }
    write_tables(DOCS / "results.md", tables)


if __name__ == "__main__":
    main()
