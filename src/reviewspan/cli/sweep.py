"""`reviewspan sweep`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reviewspan.cli.parsing import Parser


def main(argv: Sequence[str]) -> int:
    parser = Parser("sweep")
    parser.epilog = (
        "Any other flag, after FILE, goes to every trial: see reviewspan train --help. "
        "The same command resumes a sweep that was stopped."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a sweep file in W&B's format")
    parser.add_argument(
        "--output_dir", type=Path, metavar="D", help="by default a folder of its own under runs/"
    )
    parser.add_argument("--run_cap", type=int, metavar="N", help="replaces the file's run_cap")
    parser.add_argument("--retry_failed", action="store_true", help="run failed trials again")
    parser.add_argument("--overwrite", action="store_true", help="start the sweep afresh")
    args, for_trials = parser.parse_known(argv)
    if args.run_cap is not None and args.run_cap < 1:
        parser.error(f"--run_cap is {args.run_cap}; it must be 1 or more")
    from reviewspan.cli.train import parse_options
    from reviewspan.sweep.flags import TrialFlags
    from reviewspan.sweep.plan import read_plan

    plan = read_plan(args.file)
    plan = replace(plan, run_cap=args.run_cap or plan.run_cap)
    flags = TrialFlags(plan, for_trials, parse_options)
    from reviewspan.sweep.run import run_sweep

    print(run_sweep(plan, flags, args.output_dir, args.overwrite, args.retry_failed))
    return 0
