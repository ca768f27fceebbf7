"""Uploading a model, in one commit. `reviewspan upload` and `--push_to_hub` both come here."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from reviewspan.hub.card import is_generated, write_card
from reviewspan.hub.contents import WORD_FILES, allowed_names, files_to_upload
from reviewspan.modeling.errors import FlagError, ReviewspanError
from reviewspan.taggers import KINDS
from reviewspan.taggers.download import CONFIG_FILE, hub_errors, saved_kind
from reviewspan.taggers.folders import read_config

logger = logging.getLogger(__name__)

CARD_FILE = "README.md"


@dataclass(frozen=True)
class Upload:
    """All that is sent. It is put together without asking the Hub anything."""

    files: list[Path]
    card: str
    own_card: bool


@dataclass(frozen=True)
class _Repo:
    commit: str | None
    private: bool
    files: set[str]
    kind: str | None  # of the reviewspan model that it holds
    has_edited_card: bool


def prepare_upload(
    folder: Path, repo_id: str, card: Path | None = None, languages: Sequence[str] = ()
) -> Upload:
    _check_name(repo_id)
    files = files_to_upload(folder)
    if words := WORD_FILES.get(read_config(folder)["kind"]):
        logger.warning("This kind of model stores words of the training reviews, in %s.", words)
    if card is not None:
        return Upload(files, _read_card(card), own_card=True)
    if (folder / CARD_FILE).is_file():
        logger.warning("%s is not uploaded; to use it, pass it as --card.", folder / CARD_FILE)
    return Upload(files, write_card(folder, repo_id, languages), own_card=False)


def check_access(repo_id: str, *, public: bool = False, token: str | None = None) -> None:
    """Find now what would refuse the upload later. Nothing is made or changed on the Hub."""
    _check_name(repo_id)
    token = _token(token)
    api = HfApi(token=token)
    with hub_errors(f"{repo_id}: cannot upload there", token):
        user = api.whoami()
        role = user.get("auth", {}).get("accessToken", {}).get("role")
        if role == "read":
            raise ReviewspanError(f"{repo_id}: the Hub token can only read; use one that can write")
        if _inspect(api, repo_id, public, overwrite=False):
            api.auth_check(repo_id, write=True)
            return
        owners = [user["name"], *(group["name"] for group in user.get("orgs", ()))]
        # A fine-grained token has rights of its own, which only the Hub can judge.
        if role != "fineGrained" and repo_id.partition("/")[0].lower() not in map(
            str.lower, owners
        ):
            raise ReviewspanError(
                f"{repo_id}: this token can make repos only under {' or '.join(owners)}"
            )


def upload_model(
    folder: Path,
    repo_id: str,
    *,
    public: bool = False,
    token: str | None = None,
    overwrite: bool = False,
    card: Path | None = None,
    languages: Sequence[str] = (),
) -> str:
    """Upload the allowed files and a card. Returns the repo's address."""
    upload = prepare_upload(folder, repo_id, card, languages)
    token = _token(token)
    api = HfApi(token=token)
    with hub_errors(f"{folder} was not uploaded to {repo_id}", token):
        address = api.create_repo(repo_id, private=not public, exist_ok=True)
        # Asked afterwards, since for a repo that exists the request's visibility is ignored.
        repo = _inspect(api, repo_id, public, overwrite)
        if repo is None:
            raise ReviewspanError(f"{repo_id}: this token cannot see the repo")
        api.create_commit(
            repo_id,
            _operations(upload, repo, overwrite),
            commit_message="Upload the model with reviewspan",
            parent_commit=repo.commit,
        )
    if public and repo.private:
        logger.warning("%s was private, and stays so; its settings page can change that.", repo_id)
    logger.info("Uploaded to the %s repo %s", "private" if repo.private else "public", address)
    return str(address)


def _read_card(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ReviewspanError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _check_name(repo_id: str) -> None:
    try:
        validate_repo_id(repo_id)
        if "/" in repo_id:
            return
    except HFValidationError:
        pass
    raise FlagError(f"{repo_id}: a repo is named OWNER/NAME, in letters, digits, -, _ and .")


def _token(given: str | None) -> str:
    token = (given or get_token() or "").strip()
    if not token:
        raise ReviewspanError("uploading needs a Hub token: run `hf auth login`, or set HF_TOKEN")
    if not re.fullmatch(r"[!-~]+", token):
        raise ReviewspanError("the Hub token holds a space or a strange character; copy it again")
    return token


def _inspect(api: HfApi, repo_id: str, public: bool, overwrite: bool) -> _Repo | None:
    """What the repo holds, if it exists. Refuses one that the flags do not allow."""
    try:
        info = api.model_info(repo_id)
    except RepositoryNotFoundError:
        return None
    if not info.private and not public:
        raise ReviewspanError(f"{repo_id}: the repo is public; pass --public to upload into it")
    files = {file.rfilename for file in info.siblings or ()}
    with TemporaryDirectory() as scratch:

        def fetch(name: str) -> Path:
            return Path(api.hf_hub_download(repo_id, name, revision=info.sha, local_dir=scratch))

        kind = saved_kind(fetch(CONFIG_FILE)) if CONFIG_FILE in files else None
        edited = CARD_FILE in files and not is_generated(
            fetch(CARD_FILE).read_text("utf-8", errors="replace")
        )
    at_risk = files & {name for any_kind in KINDS for name in allowed_names(any_kind)}
    if kind is None and at_risk and not overwrite:
        raise ReviewspanError(
            f"{repo_id}: holds a {min(at_risk)} that is not of a reviewspan model; choose another "
            "repo, or replace it with `reviewspan upload --overwrite`"
        )
    return _Repo(info.sha, bool(info.private), files, kind, edited)


def _operations(
    upload: Upload, repo: _Repo, overwrite: bool
) -> list[CommitOperationAdd | CommitOperationDelete]:
    added = [CommitOperationAdd(file.name, file) for file in upload.files]
    if upload.own_card or overwrite or not repo.has_edited_card:
        added.append(CommitOperationAdd(CARD_FILE, upload.card.encode()))
    else:
        logger.warning(
            "The repo's %s is your own, so it is kept, though it may describe an earlier model. "
            "`reviewspan upload --overwrite` replaces it.",
            CARD_FILE,
        )
    earlier = repo.files & allowed_names(repo.kind) if repo.kind else set()
    stale = sorted(earlier - {file.name for file in upload.files})
    if stale:
        logger.info("Removing the earlier %s model's files; the history keeps them.", repo.kind)
    return [*added, *map(CommitOperationDelete, stale)]
