"""A recipe's accuracy on three seeds: on each corpus, on text as typed, and from few labels.

    python benchmarks/accuracy.py [DATASET...] [--recipe NAME]
    python benchmarks/accuracy.py --few-labels [SIZE...] [--recipe NAME]

Each run's figures are kept in runs/accuracy, and a finished one is not run again.
"""

import argparse
import json
import statistics
from dataclasses import replace
from pathlib import Path

from as_typed import as_typed, in_tens
from neural_rows import SEEDS, spread, table, trained

from reviewspan import Extractor, Pair
from reviewspan.data_prep.splits import load_test
from reviewspan.metrics.confidence import confidence
from reviewspan.metrics.scores import compute_scores

RESULTS = Path("runs/accuracy")
RECIPES = {
    **dict.fromkeys(["airy", "airy-triplets"], "default"),
    **dict.fromkeys(["semeval14-laptops", "semeval14-restaurants"], "english"),
    **dict.fromkeys(["aste-14lap", "aste-14res"], "english"),
}
MEASURES = {
    "span_mean_f1": "Span F1",
    "typed": "Span F1, as typed",
    "joined": "Span F1, ten joined",
    "triplet_f1": "Triplet F1",
    "typed_triplets": "Triplet F1, as typed",
    "joined_triplets": "Triplet F1, ten joined",
    "pair_f1": "Pair F1",
    "nearest_pair_f1": "Pair F1, nearest aspect",
    "span_calibration_error": "Calibration error of terms",
    "triplet_calibration_error": "Calibration error of pairs",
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


def figures_of(folder, dataset, with_variants):
    gold = load_test(dataset)
    extract = Extractor.from_pretrained(folder).extract_many
    found = list(extract(gold))
    figures = compute_scores(gold, found) | confidence(list(zip(gold, found, strict=True)))
    if "pair_f1" in figures:
        implicit = any(pair.aspect is None for review in gold for pair in review.pairs)
        by_rule = [nearest_aspect(review, implicit) for review in found]
        figures["nearest_pair_f1"] = compute_scores(gold, by_rule)["pair_f1"]
    variants = {"joined": in_tens} | ({"typed": as_typed} if dataset.startswith("airy") else {})
    for name, change in variants.items() if with_variants else ():
        changed = change(gold)
        scores = compute_scores(changed, list(extract(changed)))
        figures[name] = scores["span_mean_f1"]
        if "triplet_f1" in scores:
            figures[f"{name}_triplets"] = scores["triplet_f1"]
    return figures


def measured(dataset, recipe, seed, size=SIZES[-1]):
    few = size < SIZES[-1]
    folder = RESULTS / f"{dataset}-{recipe}{f'-{size}' * few}-{seed}"
    if not (saved := folder.with_suffix(".json")).is_file():
        flags = [f"--dataset={dataset}", f"--recipe={recipe}", f"--seed={seed}"]
        if few:
            flags.append(f"--max_train_reviews={size}")
        if recipe == "nilc":
            flags.append("--features=word")  # its other features are for English
        if few and recipe != "nilc":
            # Whoever has few labels has no thousand more to choose an epoch or a threshold by.
            flags += ["--load_best_model_at_end=False", "--eval_strategy=no"]
            flags.append("--drop_unsure_terms=False")
        trained(folder, *flags, "--score_test=False")
        saved.write_text(json.dumps(figures_of(folder, dataset, not few)), encoding="utf-8")
    return json.loads(saved.read_bytes())


def corpus_table(dataset, recipe):
    runs = [measured(dataset, recipe, seed) for seed in SEEDS]

    def cell(key):
        style = {"scale": 1, "digits": 3} if key.endswith("_error") else {}
        return spread([run[key] for run in runs], **style)

    rows = ([name, cell(key)] for key, name in MEASURES.items() if key in runs[0])
    return table([f"`{dataset}`", f"`{recipe}`"], rows)


def plot(sizes, curves):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4.4), layout="constrained")
    axes = figure.subplots()
    for (recipe, points), marker in zip(curves.items(), "osD", strict=False):
        means = [100 * statistics.mean(seeds) for seeds in points]
        axes.plot(sizes, means, marker=marker, label="feature CRF" if recipe == "nilc" else recipe)
    axes.set(xscale="log", xlabel="Labelled reviews", ylabel="Exact-span F1")
    axes.set_xticks(sizes, map(str, sizes))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(RESULTS / "few-labels.png", dpi=110)


def few_labels_table(sizes, recipes):
    def points(recipe, size):
        seeds = SEEDS[:1] if recipe == "nilc" else SEEDS  # it has no randomness
        return [measured("airy", recipe, seed, size)["span_mean_f1"] for seed in seeds]

    curves = {recipe: [points(recipe, size) for size in sizes] for recipe in recipes}
    plot(sizes, curves)
    rows = ([f"`{recipe}`", *map(spread, points)] for recipe, points in curves.items())
    return table(["Labelled reviews", *sizes], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("datasets", nargs="*", choices=RECIPES, help="by default, all")
    parser.add_argument("--recipe", help="by default, the one for the corpus's language")
    parser.add_argument("--few-labels", nargs="*", type=int, choices=SIZES, help="also plots")
    args = parser.parse_args()
    if args.few_labels is not None:
        recipes = [args.recipe] if args.recipe else ["default", "paper", "nilc"]
        print(few_labels_table(args.few_labels or SIZES, recipes))
        return
    for dataset in args.datasets or RECIPES:
        print(corpus_table(dataset, args.recipe or RECIPES[dataset]), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
