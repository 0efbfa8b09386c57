"""`python -m npckit`."""

import sys

from npckit.cli import main

if __name__ == "__main__":
    sys.exit(main())
