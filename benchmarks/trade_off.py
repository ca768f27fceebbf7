"""Accuracy against speed, for models of `airy-triplets`, and the time that their pairs add.

    python benchmarks/trade_off.py NAME=MODEL...

It rewrites its table and its plot in docs/speed.md. Run it on an idle machine.
"""

import csv
import sys
import time
from pathlib import Path

from as_typed import as_typed
from neural_rows import table, write_tables

from reviewspan import Extractor
from reviewspan.data_prep.corpora import fetch
from reviewspan.data_prep.splits import load_test
from reviewspan.metrics.scores import compute_scores

DOCS = Path(__file__).parents[1] / "docs"
SECONDS = 10


def rate_and_pair_cost(extractor, texts):
    """Reviews a second, and the time in the pair step over the time in all the others."""
    tagger, in_pairs = extractor.tagger, []
    find_pairs = getattr(tagger, "_pairs", None)

    def timed_pairs(*arguments):
        started = time.perf_counter()
        pairs = find_pairs(*arguments)
        in_pairs.append(time.perf_counter() - started)
        return pairs

    tagger._pairs = timed_pairs
    started, done = time.perf_counter(), 0
    while done < len(texts) and time.perf_counter() - started < SECONDS:
        done += len(list(extractor.extract_many(texts[done : done + 1024])))
    seconds = time.perf_counter() - started
    return done / seconds, sum(in_pairs) / (seconds - sum(in_pairs))


def measure(folder, gold, texts):
    extractor = Extractor.from_pretrained(folder, "cpu")
    clean, typed = (
        compute_scores(reviews, list(extractor.extract_many(reviews)))
        for reviews in (gold, as_typed(gold))
    )
    rate, pair_cost = rate_and_pair_cost(extractor, texts)
    return clean | {"typed": typed["span_mean_f1"], "rate": rate, "pair_cost": pair_cost}


def plot(results):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, figures in results.items():
        point = figures["rate"], 100 * figures["span_mean_f1"]
        axes.plot(*point, "o", color="C0")
        axes.annotate(name, point, (0, 7), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="Reviews a second", ylabel="Exact-span F1")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.12, 0.2)
    axes.grid(alpha=0.3)
    figure.savefig(DOCS / "images" / "accuracy-against-speed.png", dpi=110)


def row(name, figures):
    f1 = [figures.get(key) for key in ("span_mean_f1", "typed", "triplet_f1")]
    pair_cost = f"{figures['pair_cost']:.1%}" if figures["pair_cost"] else ""
    percents = (f"{100 * share:.1f}" if share else "" for share in f1)
    return [name, *percents, f"{figures['rate']:,.0f}", pair_cost]


def main():
    gold = load_test("airy-triplets")
    with fetch("airy-raw/reviews.csv").open(encoding="utf-8", newline="") as file:
        texts = [row["review"] for row in csv.DictReader(file)]
    models = dict(argument.split("=", 1) for argument in sys.argv[1:])
    results = {name: measure(folder, gold, texts) for name, folder in models.items()}
    plot(results)
    header = ["Model", "Span F1", "As typed", "Triplet F1", "Reviews a second", "Pairs add"]
    rows = (row(name, figures) for name, figures in results.items())
    write_tables(DOCS / "speed.md", {"trade-off": table(header, rows)})


if __name__ == "__main__":
    main()
