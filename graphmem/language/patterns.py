"""For regular expressions that are too slow to compile at import."""

import re
from collections.abc import Callable
from functools import cache

compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)
