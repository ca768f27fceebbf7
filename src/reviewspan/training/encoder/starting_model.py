"""The model that training starts from: an encoder with new heads, or one of our own models."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoTokenizer, PreTrainedConfig, PreTrainedTokenizerFast

from reviewspan.modeling.config import BertCrfConfig
from reviewspan.modeling.errors import ReviewspanError
from reviewspan.modeling.model import BertCrfForTokenClassification
from reviewspan.modeling.record import POLARITIES, Review
from reviewspan.modeling.words import EMOJI, sentence_starts, split_words
from reviewspan.taggers.encoder import load_model
from reviewspan.taggers.folders import find_folder, names_hub_repo
from reviewspan.training.options import Options

logger = logging.getLogger(__name__)
# With capitals, or emoji, in fewer reviews than this, a model would not learn what they mean.
_LEAST_SHARE = 0.1
# Data with a second sentence in fewer reviews than this is sentences, a few of them badly cut.
_LEAST_LONGER = 0.05


def starting_model(
    options: Options, reviews: Sequence[Review]
) -> tuple[BertCrfForTokenClassification, Any]:
    """The model and its tokenizer."""
    name = str(options.model_name_or_path)
    if not Path(name).is_dir() and not names_hub_repo(name, owner_needed=False):
        raise ReviewspanError(f"--model_name_or_path {name}: no such folder")
    settings = _settings(options, reviews)
    try:
        config, _ = PreTrainedConfig.get_config_dict(name)
        if config.get("model_type") == BertCrfConfig.model_type:
            folder = find_folder(name)
            tokenizer = PreTrainedTokenizerFast.from_pretrained(folder)
            earlier = load_model(folder)
            model = BertCrfForTokenClassification.from_encoder(
                earlier.encoder, tokenizer, pair_width=earlier.config.pair_width, **settings
            )
            _carry_heads_over(earlier, model)
        else:
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if not hasattr(tokenizer, "backend_tokenizer"):
                raise ValueError("it has no fast tokenizer")
            model = BertCrfForTokenClassification.from_encoder(name, tokenizer, **settings)
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).strip().splitlines()[0]
        raise ReviewspanError(f"--model_name_or_path {name}: cannot be loaded: {cause}") from None
    if options.dropout is not None:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = options.dropout
    return model, tokenizer


def _settings(options: Options, reviews: Sequence[Review]) -> dict[str, Any]:
    cased = sum(review.text != review.text.lower() for review in reviews)
    lowercase = cased < _LEAST_SHARE * len(reviews)
    with_emoji = [review for review in reviews if EMOJI.search(review.text)]
    in_terms = any(EMOJI.search(term.text) for r in with_emoji for term in r.terms or ())
    longer = sum(bool(sentence_starts(r.text, split_words(r.text))) for r in reviews)
    return {
        "term_labels": sorted({term.label for review in reviews for term in review.terms or ()}),
        "head": options.head,
        "window": options.window,
        "lowercase": lowercase if options.lowercase is None else options.lowercase,
        "skip_emoji": not in_terms and len(with_emoji) < _LEAST_SHARE * len(reviews),
        "by_sentence": longer < _LEAST_LONGER * len(reviews),
        **(_pair_settings(reviews) if options.pairs else {}),
    }


def _pair_settings(reviews: Sequence[Review]) -> dict[str, Any]:
    links = [(r.terms, pair) for r in reviews if r.terms for pair in r.pairs or ()]
    if not links:
        return {}
    polarities = {pair.polarity for _, pair in links}
    aspects = {terms[pair.aspect].label for terms, pair in links if pair.aspect is not None}
    opinions = {terms[pair.opinion].label for terms, pair in links}
    if unlinked := {term.label for r in reviews for term in r.terms or ()} - aspects - opinions:
        logger.warning(
            "No training pair has a term labelled %s, so such terms will not be paired. If that is "
            "another name for one of %s, rename it with --label-map.",
            " or ".join(sorted(unlinked)),
            ", ".join(sorted(aspects | opinions)),
        )
    return {
        "aspect_labels": sorted(aspects),
        "opinion_labels": sorted(opinions),
        "polarities": [name for name in POLARITIES if name in polarities] or [None],
        "implicit_aspects": any(pair.aspect is None for _, pair in links),
    }


@torch.no_grad()
def _carry_heads_over(
    earlier: BertCrfForTokenClassification, model: BertCrfForTokenClassification
) -> None:
    """Copy what the earlier heads learned, matching labels and polarities by name."""
    was, now = earlier.config.settings, model.config.settings
    if dropped := set(was.term_labels) - set(now.term_labels):
        logger.warning(
            "The training data has no %s terms, so the new model will not find them.",
            " or ".join(sorted(dropped)),
        )
    old, new = _matching(earlier.config.tags.names, model.config.tags.names)
    _copy_rows(earlier.classifier, model.classifier, old, new)
    if earlier.crf is not None and model.crf is not None:
        model.crf.start_transitions[new] = earlier.crf.start_transitions[old]
        model.crf.end_transitions[new] = earlier.crf.end_transitions[old]
        model.crf.transitions[new[:, None], new] = earlier.crf.transitions[old[:, None], old]
    if earlier.pair_head is not None and model.pair_head is not None:
        last = model.pair_head.classify[-1]
        old, new = _matching(["no link", *was.polarities], ["no link", *now.polarities])
        _copy_rows(earlier.pair_head.classify[-1], last, old, new)
        model.pair_head = earlier.pair_head
        model.pair_head.classify[-1] = last
    elif earlier.pair_head is not None:
        logger.warning("This run learns no pairs, so the new model will not give any.")


def _matching(old: list[Any], new: list[Any]) -> tuple[torch.Tensor, torch.Tensor]:
    shared = [name for name in new if name in old]
    return torch.tensor([*map(old.index, shared)]), torch.tensor([*map(new.index, shared)])


def _copy_rows(source: Any, target: Any, old: torch.Tensor, new: torch.Tensor) -> None:
    target.weight[new], target.bias[new] = source.weight[old], source.bias[old]
