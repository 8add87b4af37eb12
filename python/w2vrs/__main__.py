"""`python -m w2vrs`."""

import sys

from w2vrs.cli import main

if __name__ == "__main__":
    sys.exit(main())
