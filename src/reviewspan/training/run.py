"""One training run of any kind of model, from flags to a finished folder."""

import json
import logging
import os
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from reviewspan.data_prep.checks import log_findings
from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.data_prep.formats import jsonl
from reviewspan.data_prep.outputs import locked
from reviewspan.data_prep.splits import Splits, load_splits
from reviewspan.extractor import Extractor
from reviewspan.metrics import score_reviews
from reviewspan.metrics.errors import worst_errors
from reviewspan.metrics.seen import save_seen
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import check_length
from reviewspan.taggers.folders import VALIDATION_FILE
from reviewspan.training import processes
from reviewspan.training.jobs import Job, OnValidation, job_for
from reviewspan.training.options import Options
from reviewspan.training.run_folder import Identity, RunFolder, default_output, describe_data
from reviewspan.training.summary import Scores, Summary
from reviewspan.training.tracking import Tracker, with_headline

logger = logging.getLogger(__name__)


def train(options: Options, on_validation: OnValidation | None = None) -> Summary | None:
    """Train, or resume, or find the run finished. Only the first process gets the summary.

    `on_validation` gets each validation's step and scores, and may raise to stop the run.
    """
    with job_for(options) as job, ExitStack() as held:
        splits = _load(options)
        identity = _identity(options, job, splits)
        output = Path(options.output_dir or default_output(splits.name, options.recipe, identity))
        # `.` and `..` have no name to put `.partial` after.
        folder = RunFolder(output.resolve() if output.name in ("", "..") else output, identity)

        def begin() -> bool:
            held.enter_context(locked(folder.output))
            return folder.begin(options.overwrite)

        if job.on_main(begin):
            _train_into(folder, options, job, splits, on_validation)
        else:
            logger.info("This run has finished before; --overwrite trains it again.")
    return Summary.load(folder.output) if processes.is_main() else None


def _train_into(
    folder: RunFolder,
    options: Options,
    job: Job,
    splits: Splits,
    on_validation: OnValidation | None,
) -> None:
    summary = Summary(
        folder.output,
        dataset=options.dataset or (None if options.train_file else "sample"),
        own_data=bool(options.train_file),
        recipe=Path(options.recipe).stem,
        identity=folder.identity,
        train_reviews=len(splits.train),
    )
    try:
        job.prepare(splits, folder)
        with Tracker(options, folder) as tracker:
            started, cpu_started = time.perf_counter(), time.process_time()
            summary.history = job.fit(tracker, on_validation)
            summary.seconds = time.perf_counter() - started
            summary.cpu_seconds = time.process_time() - cpu_started
            if processes.is_main():
                summary.scores = _score(folder.model, options, job, splits, tracker)
                save_seen(folder.model, splits.train)
                jsonl.write(splits.validation, folder.model / VALIDATION_FILE)
                summary.save(folder.model)
                folder.finish()
    finally:
        if processes.is_main():
            folder.abandon_if_unused()


def _load(options: Options) -> Splits:
    files = (options.train_file, options.validation_file, options.test_file)
    splits = load_splits(options.dataset, *files, options.reading)
    for review in (*splits.train, *splits.validation, *splits.test):
        check_length(review)
    if options.use_held_out and splits.held_out:
        splits = replace(splits, train=splits.train + splits.validation, validation=[])
    if options.max_train_reviews:
        # By hash, so that a smaller subset lies within a larger one, whatever the seed.
        ranked = sorted(splits.train, key=lambda review: fingerprint(review.text))
        splits = replace(splits, train=ranked[: options.max_train_reviews])
    # A sweep chooses among runs, so none of its trials may see the test split.
    if not options.score_test or "WANDB_SWEEP_ID" in os.environ:
        splits = replace(splits, test=[])
    log_findings(splits)
    if not any(review.terms for review in splits.train):
        raise ReviewspanError(f"{splits.name}: the training reviews hold no terms to learn from")
    return splits


def _identity(options: Options, job: Job, splits: Splits) -> Identity:
    identity = options.shaping() | job.shaping()
    for part in ("train", "validation", "test"):
        identity[f"{part} data"] = describe_data(getattr(splits, part))
    if "WANDB_SWEEP_ID" in os.environ:
        identity["sweep trial"] = os.environ.get("WANDB_RUN_ID")
    identity = json.loads(json.dumps(identity, default=str))  # as it will read back
    if job.on_main(lambda: identity) != identity:
        raise ReviewspanError("this machine's data or flags differ from the first machine's")
    return identity


def _score(
    model: Path, options: Options, job: Job, splits: Splits, tracker: Tracker
) -> dict[str, Scores]:
    """Score the saved model as `extract` runs it, so that the two cannot disagree."""
    extractor = Extractor.from_pretrained(model, job.device)
    scores = {}
    for part, prefix in (("validation", "eval"), ("test", "test")):
        if gold := getattr(splits, part):
            predicted = list(extractor.extract_many(gold))
            scores[part] = with_headline(score_reviews(gold, predicted))
            tracker.log({f"{prefix}/{name}": value for name, value in scores[part].items()})
            if part == "validation" and options.log_errors:
                tracker.log_table("eval/errors", worst_errors(gold, predicted, options.log_errors))
    return scores
