"""How often the report's statistics err: python -m benchmarks.statistics_check [EXPERIMENTS]"""

import sys

from tests.lab.reports.simulation import covered, false_findings, true_findings

if __name__ == "__main__":
    total = int(sys.argv[1]) if len(sys.argv) > 1 else 4000
    sections = {
        "Any false finding": false_findings(total),
        "Found": {"an effect of 1.2 standard deviations": true_findings(total)},
        "The 95% interval holds the truth": covered(total),
    }
    for title, counts in sections.items():
        print(f"{title}, of {total:,} experiments")
        for name, count in counts.items():
            print(f"  {name:42}{count / total:6.1%}")
