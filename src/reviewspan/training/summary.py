"""What a finished run records about itself, in `training.json`, and says at the end."""

import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from reviewspan.metrics.table import score_table
from reviewspan.taggers.folders import read_json, write_json
from reviewspan.training.run_folder import SUMMARY_FILE, Identity

Scores = dict[str, float]


@dataclass
class Summary:
    folder: Path
    dataset: str | None  # the named dataset, if one was used
    own_data: bool  # whether it also trained on the user's files
    recipe: str
    identity: Identity
    train_reviews: int
    scores: dict[str, Scores] = field(default_factory=dict)  # by split
    # Of training alone, since the last resume.
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)  # Trainer's log

    def save(self, folder: Path) -> None:
        content = {key: value for key, value in asdict(self).items() if key != "folder"}
        write_json(folder / SUMMARY_FILE, content)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(folder, **read_json(folder / SUMMARY_FILE))


def closing_words(summary: Summary) -> str:
    folder = shlex.quote(summary.folder.as_posix())
    table = f"{score_table(summary.scores)}\n\n" if summary.scores else ""
    return (
        f"\n{table}The model is in {folder}. Next:\n"
        f'  reviewspan extract {folder} --text "The room was clean but the wifi was slow."'
    )
