"""Extraction speed with a model and with its export, beside what one could assemble from parts.

    python benchmarks/extraction.py MODEL EXPORT [--texts FILE] [--join 10]

The texts are Airy's raw reviews, or those of a table. Each contender runs in a process of its own,
for a minute at most. The peers have MODEL's encoder, and neither a CRF nor pairs.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from memory import peak_megabytes

PEER_BATCH = 32
PEER = "ONNX Runtime, dynamic int8, sorted batches"


def plain_classifier(folder):
    from transformers import AutoModelForTokenClassification

    from reviewspan.taggers.encoder import load_model

    encoder = load_model(Path(folder)).encoder
    model = AutoModelForTokenClassification.from_config(encoder.config)
    setattr(model, model.base_model_prefix, encoder)
    return model.eval()


def write_int8_peer(args):
    import torch

    from reviewspan.taggers.onnx import runtime

    runtime()
    from onnxruntime.quantization import quantize_dynamic

    inputs = {name: torch.ones(3, 5, dtype=torch.long) for name in ("input_ids", "attention_mask")}
    axes = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    shapes = dict.fromkeys(inputs, axes)
    traced = torch.onnx.export(plain_classifier(args.model), kwargs=inputs, dynamic_shapes=shapes)
    graph = traced.model_proto
    del graph.graph.value_info[:]  # the quantiser infers the shapes again
    quantize_dynamic(graph, args.scratch / "peer.onnx")


def int8_peer(args):
    """It stops at the network's output, so its figure flatters it."""
    import numpy as np

    from reviewspan.taggers.folders import read_tokenizer
    from reviewspan.taggers.onnx import runtime
    from reviewspan.taggers.threads import own_cores

    options = runtime().SessionOptions()
    options.intra_op_num_threads = own_cores()
    session = runtime().InferenceSession(args.scratch / "peer.onnx", options)
    tokenizer = read_tokenizer(Path(args.model))
    tokenizer.enable_truncation(512)

    def run(texts):
        rows = sorted((encoding.ids for encoding in tokenizer.encode_batch(texts)), key=len)
        for first in range(0, len(rows), args.peer_batch):
            batch = rows[first : first + args.peer_batch]
            ids = np.array([row + [-1] * (len(batch[-1]) - len(row)) for row in batch])
            session.run(None, {"input_ids": ids.clip(0), "attention_mask": 1 * (ids >= 0)})

    return run, 1024


def transformers_pipeline(args):
    from transformers import PreTrainedTokenizerFast, pipeline

    tokenizer = PreTrainedTokenizerFast.from_pretrained(args.model)
    model = plain_classifier(args.model)
    find = pipeline(
        "token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple"
    )
    return find, 16


def our_pipeline(args):
    from transformers import pipeline

    return pipeline("token-classification", args.model, trust_remote_code=True), 1024


def extractor(folder):
    from reviewspan import Extractor

    loaded = Extractor.from_pretrained(folder)
    return lambda texts: list(loaded.extract_many(texts)), 1024


# Each gives a function of a list of texts, and how many it takes between two looks at the clock.
CONTENDERS = {
    "`Extractor`, export": lambda args: extractor(args.export),
    "`Extractor`, no export": lambda args: extractor(args.model),
    "our pipeline": our_pipeline,
    PEER: int8_peer,
    "transformers' pipeline": transformers_pipeline,
}


def read_texts(args):
    from reviewspan.data_prep.corpora import fetch
    from reviewspan.data_prep.tables.reading import format_of, read_entries
    from reviewspan.data_prep.tables.source import Source

    path = args.texts or fetch("airy-raw/reviews.csv")
    entries = read_entries(Source(str(path), path, format_of(path)))
    texts = list(dict.fromkeys(entry.review.text for entry in entries))
    return [" ".join(texts[i : i + args.join]) for i in range(0, len(texts), args.join)]


def measure(args):
    first, *texts = read_texts(args)
    started = time.perf_counter()
    run, step = CONTENDERS[args.job](args)
    run([first])
    ready, done = time.perf_counter(), 0
    while done < len(texts) and time.perf_counter() - ready < args.seconds:
        run(chunk := texts[done : done + step])
        done += len(chunk)
    rate = done / (time.perf_counter() - ready)
    print("\n" + json.dumps([rate, done, ready - started, peak_megabytes()]))


def in_new_process(job, scratch):
    command = [sys.executable, *sys.argv, "--job", job, "--scratch", scratch]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("export", metavar="EXPORT")
    parser.add_argument("--texts", type=Path)
    parser.add_argument("--join", type=int, default=1, help="make one review of this many")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--peer-batch", type=int, default=PEER_BATCH)
    parser.add_argument("--job", help=argparse.SUPPRESS)
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.job:
        return measure(args) if args.job in CONTENDERS else write_int8_peer(args)
    with TemporaryDirectory() as scratch:
        in_new_process("write the peer", scratch)
        rows = {n: json.loads(in_new_process(n, scratch).splitlines()[-1]) for n in CONTENDERS}
    print("| Contender | Reviews a second | Times the int8 peer | Reviews timed ", end="")
    print("| Seconds to a first result | Peak GB |\n|---" + "|--:" * 5 + "|")
    for name, (rate, count, start_up, peak) in rows.items():
        figures = f"{rate:.1f} | {rate / rows[PEER][0]:.2f} | {count:,} | {start_up:.1f}"
        print(f"| {name} | {figures} | {peak / 1000:.1f} |")


if __name__ == "__main__":
    main()
