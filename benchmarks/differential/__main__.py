"""Holds the solver's model, the lowering to WhyML and the default mode to the real compiler, on generated programs.

It prints each program on which they differ, and then exits 1.
"""

import argparse
import sys
from collections import Counter, defaultdict

from benchmarks.differential import contracts, model, modes
from benchmarks.differential.comparison import DIFFERED, OUTCOMES
from benchmarks.differential.compiled import plan_runner, results_by_program
from benchmarks.differential.programs import generate

_IN_ONE_BUILD = 1000  # about 10,000 lines; past line 16,383 the compiler numbers tests out of order
_IN_ONE_CAMPAIGN = 40
_OF_A_CAMPAIGN = ("mutants, against plain builds", "mutants, against --exact", "killed mutants, against the solver")


def comparisons(seed, programs, contracted, mutated, builds, exact):
    """Yields the title of what was compared, with some of its comparisons."""
    with plan_runner() as run:
        results = {}  # the campaigns take the first of the model's programs

        def batches(count, size, for_proof=False):
            for start in range(0, count, size):
                batch = [generate(seed, number, for_proof) for number in range(start, min(start + size, count))]
                if new := [program for program in batch if program not in results]:
                    results.update(results_by_program(run, new))
                for program in (program for program in new if results[program] is None):
                    print(f"Left out, since the compiler makes invalid JS of it:\n{program.source()}", file=sys.stderr)
                batch = [program for program in batch if results[program] is not None]
                yield batch, [results[program] for program in batch]

        for batch in batches(programs, _IN_ONE_BUILD):
            yield "programs, in the solver's model", model.compare(*batch)
        for batch in batches(contracted, _IN_ONE_BUILD, for_proof=True):
            yield "programs, under contract", contracts.compare(run, *batch)
        for batch in batches(mutated, _IN_ONE_CAMPAIGN):
            yield from zip(_OF_A_CAMPAIGN, modes.compare(run, *batch, builds, exact), strict=True)


def _summary(title, count):
    return f"{count.total()} {title}: {', '.join(f'{count[outcome]} {outcome}' for outcome in OUTCOMES)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--programs", type=int, default=2000, help="for the solver's model")
    parser.add_argument("--contracted", type=int, help="programs for WhyML; by default one for every 10")
    parser.add_argument("--mutated", type=int, help="programs for campaigns; by default one for every 250")
    parser.add_argument("--builds", type=int, default=10, help="plain builds for each campaign")
    parser.add_argument("--exact", type=int, default=5, help="mutants of each campaign that --exact judges")
    given = parser.parse_args()
    contracted = given.programs // 10 if given.contracted is None else given.contracted
    mutated = given.programs // 250 if given.mutated is None else given.mutated
    counts = defaultdict(Counter)
    for title, found in comparisons(given.seed, given.programs, contracted, mutated, given.builds, given.exact):
        counts[title].update(each.outcome for each in found)
        print("".join(f"{each.difference}\n\n" for each in found if each.difference), end="", flush=True)
        print(f"So far, {_summary(title, counts[title])}", file=sys.stderr)
    print(*(_summary(*each) for each in counts.items()), sep="\n")
    sys.exit(any(count[DIFFERED] for count in counts.values()))


if __name__ == "__main__":
    main()
