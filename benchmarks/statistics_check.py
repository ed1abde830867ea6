"""How often the report's statistics err: python -m benchmarks.statistics_check [EXPERIMENTS]"""

import sys

from tests.reports.simulation import simulate

if __name__ == "__main__":
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    for name, count in sorted(simulate(total).items()):
        print(f"{name:58}{count:6} of {total}")
