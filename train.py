"""`accelerate launch train.py [flags]`: the same code and flags as `reviewspan train`."""

import sys

from reviewspan.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
