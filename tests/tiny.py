"""Tiny random encoders, with tokenizers of the three kinds, and a few reviews to overfit."""

import json
from pathlib import Path

from reviewspan.modeling.record import Pair, Review, Term

SENTENCES = [
    ("The pool was cold", [("pool", "cold", "negative")]),
    ("nice pool", [("pool", "nice", "positive")]),
    ("The café was lovely", [("café", "lovely", "positive")]),
    ("The bed was hard", [("bed", "hard", "negative")]),
    ("bed soft", [("bed", "soft", "positive")]),
    ("the breakfast was very cold", [("breakfast", "cold", "negative")]),
    ("Nice bed. Slow wifi.", [("bed", "Nice", "positive"), ("wifi", "Slow", "negative")]),
    ("ok ok the room service was slow ok ok ok", [("room service", "slow", "negative")]),
    ("ok ok ok ok ok ok ok ok the pool was cold ok", [("pool", "cold", "negative")]),
    ("ok nice pool ok ok ok ok ok ok ok ok ok ok", [("pool", "nice", "positive")]),
    ("ok " * 12 + "the room service was slow ok ok", [("room service", "slow", "negative")]),
    ("ok ok ok ok ok", []),
    ("lovely", [(None, "lovely", "positive")]),
    ("这个房间很干净", [("房间", "干净", "positive")]),
]


def review(text, triplets, id="1"):
    found = {(a, "ASPECT") for a, _, _ in triplets if a} | {(o, "OPINION") for _, o, _ in triplets}
    terms = [Term(text.index(w), text.index(w) + len(w), w, label) for w, label in found]
    terms.sort(key=lambda term: term.start)
    index = {term.text: i for i, term in enumerate(terms)}
    pairs = [Pair(index.get(a), index[o], polarity) for a, o, polarity in triplets]
    return Review(id, text, tuple(terms), tuple(pairs))


REVIEWS = [review(*sentence, str(n)) for n, sentence in enumerate(SENTENCES, 1)]


def write_reviews(path, reviews=REVIEWS):
    path.write_text("".join(json.dumps(r.to_dict()) + "\n" for r in reviews), encoding="utf-8")
    return path


def make_tokenizer(kind="wordpiece"):
    """A cased tokenizer that knows some words whole, and splits the others."""
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast

    specials = ["[CLS]", "<pad>", "[SEP]", "[UNK]"]
    letters = sorted({*"".join(text for text, _ in SENTENCES), *map(chr, range(33, 127))} - {" "})
    words = ["ok", "the", "was", "bed", "nice", "po", "co", "break", "room", "tempat", "ut"]
    if kind == "wordpiece":
        pieces = [*words, "##ol", "##ld", "##fast", "##nya", *letters, *(f"##{c}" for c in letters)]
        vocabulary = {piece: i for i, piece in enumerate(specials + pieces)}
        backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif kind == "bpe":
        merges = [(f"Ġ{word[:i]}", word[i]) for word in words for i in range(len(word))]
        merges = list(dict.fromkeys(merges))
        pieces = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *(a + b for a, b in merges)]
        backend = Tokenizer(models.BPE({p: i for i, p in enumerate(specials + pieces)}, merges))
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    else:
        pieces = ["▁", *(f"▁{word}" for word in words), "ol", "ld", *letters]
        backend = Tokenizer(models.Unigram([(p, -1.0) for p in specials + pieces], unk_id=3))
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    names = ["cls_token", "pad_token", "sep_token", "unk_token"]
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, **dict(zip(names, specials, strict=True))
    )


def make_encoder(tokenizer, model_type="bert", **settings):
    import torch
    from transformers import AutoConfig

    from reviewspan.modeling.encoders import build_encoder

    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=66,
        pad_token_id=1,
        **settings,
    )
    torch.manual_seed(0)
    return build_encoder(config.to_dict())


def save_encoder(folder, kind="wordpiece", model_type="bert"):
    tokenizer = make_tokenizer(kind)
    tokenizer.save_pretrained(folder)
    make_encoder(tokenizer, model_type).save_pretrained(folder)
    return folder


def train_flags(encoder, data, *more):
    """Flags for a run of a second or so on `data`, which is also its validation set."""
    files = [f"--model_name_or_path={encoder}", f"--train_file={data}", f"--validation_file={data}"]
    quick = "--learning_rate=1e-2 --head_learning_rate=3e-3 --bf16=False --report_to=none"
    return [*files, *quick.split(), *map(str, more)]


def losses(folder):
    history = json.loads(Path(folder, "training.json").read_bytes())["history"]
    return [entry["loss"] for entry in history if "loss" in entry]
