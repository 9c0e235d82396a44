"""The benchmarks, a module for each topic.

None imports hotgather at the top: asv forks after importing them, and a forked child would have one thread.
"""

import sys
from pathlib import Path

# asv makes only this folder importable, and the harness lies beside it.
sys.path.append(str(Path(__file__).resolve().parent.parent))
