"""These tests run rntuple as those of tests/tool do."""

import sys

from support import REPOSITORY

sys.path.append(str(REPOSITORY / "tests/tool"))
