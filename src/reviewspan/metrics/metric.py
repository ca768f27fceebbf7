"""The measures on BIO tags as an `evaluate.Metric`. Importing `evaluate` imports torch."""

from typing import Any

import datasets
import evaluate

from reviewspan.metrics.tags import TagRows, score_tags


class BioMetric(evaluate.Metric):
    """`BioMetric().compute(predictions=rows_of_tags, references=rows_of_tags)`, offline."""

    def __init__(self, **options: Any) -> None:
        # Processes that share evaluate's cache files can clash, so by default none is written.
        super().__init__(**{"keep_in_memory": options.get("num_process", 1) == 1} | options)

    def _info(self) -> evaluate.MetricInfo:
        tags = datasets.List(datasets.Value("string"))
        return evaluate.MetricInfo(
            description="Exact-span, per-tag and merged per-word F1 of BIO tags, on seqeval.",
            citation="",
            inputs_description="predictions, references: one list of BIO tags for each review.",
            features=datasets.Features({"predictions": tags, "references": tags}),
        )

    def _compute(
        self, *, predictions: TagRows, references: TagRows, **measures: bool
    ) -> dict[str, float]:
        return score_tags(predictions=predictions, references=references, **measures)
