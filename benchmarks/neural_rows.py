"""Training a row of a results table on three seeds, and showing their mean and spread."""

import statistics
import subprocess
import sys
from pathlib import Path

from reviewspan.training.run_folder import SUMMARY_FILE
from reviewspan.training.summary import Summary

SEEDS = (42, 43, 44)


def trained(folder, *flags):
    """The summary of this run, which is trained first unless it has finished before."""
    if not (folder / SUMMARY_FILE).is_file():
        command = ["reviewspan", "train", *flags, "--output_dir", str(folder)]
        print(" ".join(command), file=sys.stderr)
        subprocess.run([sys.executable, "-m", *command], check=True)
    return Summary.load(folder)


def cpu_seconds(runs):
    """The quickest run's time: other work on the machine, and validation, only add to it."""
    return min(run.cpu_seconds for run in runs)


def spread(values, scale=100, digits=1):
    """The mean, and the sample standard deviation of more than one value."""
    values = [scale * value for value in values]
    mean = f"{statistics.mean(values):.{digits}f}"
    return f"{mean} ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else mean


def table(header, rows):
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def write_tables(page, tables):
    """Put each table between its two `<!-- name -->` marks on the page."""
    text = Path(page).read_text(encoding="utf-8")
    for name, content in tables.items():
        mark = f"<!-- {name} -->"
        before, _, after = text.split(mark)
        text = f"{before}{mark}\n\n{content}\n\n{mark}{after}"
    Path(page).write_text(text, encoding="utf-8")
