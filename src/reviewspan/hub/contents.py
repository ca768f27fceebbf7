"""The allow-list: which files of a model folder may leave the machine."""

from pathlib import Path

from reviewspan import modeling
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.taggers.argmax import TAGS_FILE
from reviewspan.taggers.dictionary import TERMS_FILE
from reviewspan.taggers.download import CONFIG_FILE
from reviewspan.taggers.folders import TOKENIZER_CONFIG_FILE, TOKENIZER_FILE, read_config
from reviewspan.taggers.nilc import WEIGHTS_FILE
from reviewspan.taggers.onnx import ENCODER_FILE, PAIRS_FILE

_BASELINE_FILES = {"argmax": TAGS_FILE, "dictionary": TERMS_FILE, "nilc": WEIGHTS_FILE}
# The files that hold words of the training reviews as they were written.
WORD_FILES = _BASELINE_FILES | {"student": TOKENIZER_FILE}
_NEEDED = {kind: (name,) for kind, name in _BASELINE_FILES.items()} | {
    "encoder": (
        *("model.safetensors", TOKENIZER_FILE, TOKENIZER_CONFIG_FILE),
        *("config.py", "model.py", "pipeline.py"),
    ),
    "onnx": (ENCODER_FILE, TOKENIZER_FILE),
    "student": (ENCODER_FILE, TOKENIZER_FILE),
}


def allowed_names(kind: str) -> set[str]:
    """Whole names and no patterns, so that a user's own script or JSON file never matches."""
    names = {CONFIG_FILE, *_NEEDED.get(kind, ())}
    if kind == "encoder":
        names |= {path.name for path in Path(modeling.__file__).parent.glob("[!_]*.py")}
    if kind in ("onnx", "student"):
        names.add(PAIRS_FILE)
    return names


def files_to_upload(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise ReviewspanError(f"{folder}: no such model folder")
    kind = read_config(folder)["kind"]
    if kind not in _NEEDED:
        raise ReviewspanError(f"{folder}: unknown kind of model {kind!r}; upgrade reviewspan")
    for name in _NEEDED[kind]:
        if not (folder / name).is_file():
            raise ReviewspanError(f"{folder}: not a whole model: it has no {name}")
    return [folder / name for name in sorted(allowed_names(kind)) if (folder / name).is_file()]
