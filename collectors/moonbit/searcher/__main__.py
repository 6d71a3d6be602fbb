"""`python -I -S THIS_FOLDER TMP EVALUATOR...` reads TMP/job.json, and writes a row for each mutant in it."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # A bare interpreter does not know where Proofmark is. In a wheel, the five folders lie in a package.
    folders = Path(__file__).parents[3]
    sys.path = [*sys.path[1:], str(folders.parent if (folders / "__init__.py").exists() else folders)]

    from collectors.moonbit.searcher.search import main

    main(Path(sys.argv[1]), sys.argv[2:])
