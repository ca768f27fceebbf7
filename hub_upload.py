"""`python hub_upload.py MODEL REPO_ID`: the same as `reviewspan upload`."""

import sys

from reviewspan.cli import main

if __name__ == "__main__":
    sys.exit(main(["upload", *sys.argv[1:]]))
