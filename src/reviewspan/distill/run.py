"""One distillation, from a teacher and texts to a student's folder."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch

from reviewspan.data_prep.extras import import_extra
from reviewspan.data_prep.fingerprints import fingerprint
from reviewspan.data_prep.formats import read_labelled
from reviewspan.data_prep.outputs import whole_folder
from reviewspan.data_prep.splits import Splits
from reviewspan.data_prep.tables.source import Source
from reviewspan.distill.lessons import Lessons, learn
from reviewspan.distill.student import learn_vocabulary, new_student
from reviewspan.distill.texts import raw_texts, variations, within
from reviewspan.export.graphs import write_graphs, write_onnx_config
from reviewspan.extractor import Extractor
from reviewspan.metrics import score_reviews
from reviewspan.metrics.labels import meet_labels, relabel
from reviewspan.metrics.seen import save_seen
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.record import Review
from reviewspan.modeling.tagging import NeuralTagger
from reviewspan.taggers import load_tagger, onnx
from reviewspan.taggers.folders import TOKENIZER_FILE, VALIDATION_FILE, read_config, write_json
from reviewspan.taggers.threads import keep_freed_memory
from reviewspan.training.calibration import calibrate
from reviewspan.training.run_folder import describe_data
from reviewspan.training.summary import Scores, Summary
from reviewspan.training.tracking import with_headline

logger = logging.getLogger(__name__)
# However many real texts there are, variations get this share of the teacher's work.
_LEAST_VARIED = 0.25
_NOTABLE_LOSS = 0.02


@dataclass(frozen=True)
class Plan:
    characters: int  # that the teacher reads
    epochs: int
    seed: int
    dataset: str | None
    own_files: bool


def distill(
    source: Path,
    splits: Splits,
    raw_files: Sequence[Source],
    plan: Plan,
    output: Path,
    overwrite: bool = False,
    device: str | None = None,
) -> dict[str, Scores]:
    """Write a student of the model in `source`. Returns both models' validation scores."""
    onnx.runtime()  # first, so that nothing else imports it with its telemetry on
    import_extra("onnxscript", "export")
    gold = [review for review in splits.validation if review.terms is not None]
    if not gold:
        raise ReviewspanError(f"{splits.name}: no reviews to validate on; give --validation_file")
    names = meet_labels(gold, read_config(source)["term_labels"], {}, "the teacher")
    raw = raw_texts(raw_files, _held_out(source, splits))
    keep_freed_memory()
    with whole_folder(output, overwrite) as folder:
        teacher: Any = load_tagger(source, device)
        started = time.perf_counter()
        _teach(teacher, splits, raw, plan, folder)
        _calibrate(folder, gold, names)
        seconds = time.perf_counter() - started
        models = {"teacher": Extractor(teacher), "student": Extractor.from_pretrained(folder)}
        scores = {name: _score_and_time(model, gold, names) for name, model in models.items()}
        _warn_if_far_behind(scores)
        identity = {"kind": "student", "validation data": describe_data(gold)}
        identity |= {name: getattr(plan, name) for name in ("characters", "epochs", "seed")}
        own_data = plan.own_files or bool(raw)
        validation = {"validation": scores["student"]}
        summary = Summary(
            folder, plan.dataset, own_data, "", identity, len(splits.train), validation
        )
        replace(summary, seconds=seconds).save(folder)
    return scores


def _held_out(source: Path, splits: Splits) -> set[str]:
    """The fingerprints of the reviews that either model may be scored on."""
    reviews = [*splits.validation, *splits.test]
    if (teachers := source / VALIDATION_FILE).is_file() and teachers.stat().st_size:
        reviews += read_labelled(teachers)
    return {fingerprint(review.text) for review in reviews}


def _teach(teacher: NeuralTagger, splits: Splits, raw: list[str], plan: Plan, folder: Path) -> None:
    random = Random(plan.seed)
    torch.manual_seed(plan.seed)
    labelled = [review.text for review in splits.train]
    given = [text for texts in (labelled, raw) for text in random.sample(texts, len(texts))]
    real = within(given, (1 - _LEAST_VARIED) * plan.characters)
    if len(real) < len(given):
        logger.info(
            "The teacher reads %s of the %s texts, picked at random; --characters sets how many.",
            f"{len(real):,}",
            f"{len(given):,}",
        )
    lessons = Lessons()
    lessons.add(teacher, real, "Teacher reading your texts")
    if not any(review.terms for review in lessons.reviews):
        raise ReviewspanError(f"{splits.name}: the teacher finds no terms here, so it cannot teach")
    room = plan.characters - sum(map(len, real))
    varied = within(variations(list(lessons.reviews), random), room)
    lessons.add(teacher, varied, "Teacher reading variations")

    tokenizer = learn_vocabulary(real)
    student = new_student(teacher.settings, tokenizer)
    learn(student, lessons.batches(tokenizer, student.config), plan.epochs, random)
    logger.info("Writing the student.")
    write_graphs(student, folder)
    write_onnx_config(student, folder, "student")
    tokenizer.save(str(folder / TOKENIZER_FILE))
    save_seen(folder, splits.train)


def _calibrate(folder: Path, gold: Sequence[Review], names: Mapping[str, str]) -> None:
    """`names` gives the gold's name for each label that it has."""
    student: Any = load_tagger(folder)
    saved = student.settings

    def tag(reviews: Sequence[Review], **settings: Any) -> list[Review]:
        student.settings = replace(saved, **settings)
        return [relabel(review, names) for review in Extractor(student).extract_many(reviews)]

    fitted = replace(saved, **calibrate(tag, gold, drop_unsure_terms=saved.term_threshold > 0))
    write_json(folder / "config.json", read_config(folder) | asdict(fitted))


def _warn_if_far_behind(scores: Mapping[str, Scores]) -> None:
    teacher, student = (with_headline(scores[name])["f1"] for name in ("teacher", "student"))
    if teacher - student > _NOTABLE_LOSS:
        logger.warning(
            "The student is %.1f F1 behind its teacher. It knows only the words that it was taught "
            "on: give it thousands of raw reviews with --texts, or use `reviewspan export`.",
            100 * (teacher - student),
        )


def _score_and_time(model: Extractor, gold: Sequence[Review], names: Mapping[str, str]) -> Scores:
    started = time.perf_counter()
    found = list(model.extract_many(gold))
    rate = len(gold) / (time.perf_counter() - started)
    scores = score_reviews(gold, [relabel(review, names) for review in found])
    return scores | {"reviews_per_second": rate}
