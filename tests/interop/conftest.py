"""These tests run rntuple as those of tests/tool and tests/write do."""

import sys

from support import REPOSITORY

sys.path += [str(REPOSITORY / "tests/tool"), str(REPOSITORY / "tests/write")]
