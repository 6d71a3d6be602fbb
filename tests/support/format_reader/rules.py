"""The page's "The rules": the outcome, label or proof that the cited output gives, and the scores."""

import json
import posixpath
import re
from collections import Counter, defaultdict
from hashlib import sha256

from tests.support.format_reader.first_release import recovered_citations, recovered_legends
from tests.support.format_reader.output import read_runs, said, succeeded

MANIFEST = re.compile(r"(^moon\.mod|(^|/)moon\.pkg)(\.json)?$")


class Rules:
    def __init__(self, archive):
        self.archive = archive
        self.is_first_release = archive.started["generators"]["plan"] == 1
        recorded = {name: json.loads(archive.blobs.get(step["legend"], "{}")) for name, step in archive.steps.items()}
        self.legends = recorded | recovered_legends(archive) if self.is_first_release else recorded
        self.runs = read_runs(archive, self.legends)
        manifests = {path: data.decode() for path, data in archive.source.items() if MANIFEST.search(path)}
        self.module = manifests.get("moon.mod") or manifests["moon.mod.json"]
        self.imports = {
            self.package_of(path): imports_in(path, text) for path, text in manifests.items() if ".pkg" in path
        }
        has_fatal_warnings = any("@" in setting(text, "warnings|warn.list") for text in manifests.values())
        self.warnings_count = archive.started["profile"].get("deny_warnings") or has_fatal_warnings

    def package_of(self, path):
        folder = posixpath.relpath(posixpath.dirname(path) or ".", setting(self.module, "source") or ".")
        return posixpath.normpath(f"{setting(self.module, 'name')}/{folder}")

    def links(self, package, with_tests=True):
        names = [name for name, is_for_tests in self.imports.get(package, ()) if with_tests or not is_for_tests]
        return {package}.union(*(self.links(name, with_tests=False) for name in names))

    def cited(self, claim):
        """By role: runs of tests, or the compiler's commands."""
        by_role = defaultdict(list)
        for role, step, trial in recovered_citations(self, claim) if self.is_first_release else claim.get("cites", ()):
            by_role[role].append(self.archive.steps[step] if trial is None else self.runs[step, trial])
        return by_role

    def alone(self, mutant):
        text = self.archive.source[mutant["path"]]
        edited = text[: mutant["offset"]] + mutant["replacement"].encode() + text[mutant["end"] :]
        return {mutant["path"]: sha256(edited).hexdigest()}

    def has(self, run, mutant):
        return run.switch == mutant["id"] if run.switch else run.step["overlay"] == self.alone(mutant)

    def is_controlled(self, mutant, cited):
        runs, controls = cited["run"], cited["control"]
        overlay = runs[0].step["overlay"] if runs and runs[0].switch else {}
        are_good = all(each.passed and not each.switch and each.step["overlay"] == overlay for each in controls)
        return runs and controls and are_good and all(self.has(run, mutant) for run in runs + cited["repeat"])

    def killers(self, mutant, cited):  # rule 7
        if not self.is_controlled(mutant, cited) or set(cited["run"]) & set(cited["repeat"]):
            return set()
        return failures_in(cited["run"]) & failures_in(cited["repeat"]) & covered_by(cited["control"])

    def reaching(self, mutant, cited):  # rule 6
        noticing = {test for test in self.archive.tests if self.package_of(mutant["path"]) in self.links(test[0])}
        for coverage in cited["coverage"][:1]:
            assert not coverage.switch
            assert noticing <= set(coverage.tests)
            assert all(run.step["input_tree"] == coverage.step["input_tree"] for run in cited["run"])
            return noticing & coverage.differed_in[mutant["id"]]
        return noticing

    def is_built(self, mutant, step):
        oks = [row["ok"] for row in self.archive.rows(step)]
        return succeeded(step) and oks == [True] * len(self.archive.job(step)) and step["overlay"] == self.alone(mutant)

    def is_refused(self, mutant, step):  # rule 10
        copies = self.legends[step["step"]].get("copies", {})
        for found in (
            each for row in self.archive.rows(step) if succeeded(step) for each in row.get("diagnostics", ())
        ):
            path, line = posixpath.normpath(found["path"]), int(found["loc"].partition(":")[0] or 0)
            if mutant["id"] not in copies:
                is_own = step["overlay"] == self.alone(mutant)
            else:
                copy = copies[mutant["id"]]
                is_own = copy is None or (path == mutant["path"] and copy[0] <= line <= copy[1])
            if is_own and line and path in self.archive.source and (found["level"] == "error" or self.warnings_count):
                return True
        return False

    def outcome(self, claim):
        mutant, cited = self.archive.mutants[claim["mutant"]], self.cited(claim)
        runs = cited["run"]
        if not runs and any(self.is_refused(mutant, step) for step in cited["refusal"]):
            return "UNVIABLE"
        if self.killers(mutant, cited):
            return "KILLED"
        if self.is_controlled(mutant, cited) and not failures_in(runs):  # rule 9
            last = runs[-1]
            if last.halt and set([last.halted_in] if last.halted_in else last.tests) <= covered_by(cited["control"]):
                return {"limit": "TIMEOUT", "crash": "CRASHED", "unclear": "INCONCLUSIVE"}[last.halt]
        is_built = cited["build"] and all(self.is_built(mutant, step) for step in cited["build"])  # rule 8
        has_passed = (runs or cited["coverage"] or is_built) and all(r.passed and self.has(r, mutant) for r in runs)
        return "SURVIVED" if has_passed and self.reaching(mutant, cited) <= covered_by(runs) else "INCONCLUSIVE"

    def label(self, claim):
        archive = self.archive
        mutant, cited = archive.mutants[claim["mutant"]], self.cited(claim)
        if "test" in claim:  # rule 17
            path = posixpath.join(posixpath.dirname(mutant["path"]), claim["test_name"])
            runs = cited["run"] + cited["repeat"] + cited["pristine"]
            assert all(run.step["overlay"][path] == claim["test"] for run in runs)
            unmutated = [
                r for r in cited["pristine"] if not (r.switch or r.halt or r.step["overlay"].keys() & archive.source)
            ]
            passing = {test for run in unmutated for test in set(run.tests) - run.failures if test[2] == path}
            return "KILLABLE" if passing & self.killers(mutant, cited) else None
        if step := archive.steps.get(f"triage/{mutant['id']}/equivalence"):  # rule 18
            lines, asked = said(archive, step), archive.blobs[step["overlay"]["task.smt2"]].count(b"(check-sat)")
            if len(lines) == asked and {"unsat"} <= set(lines) <= {"sat", "unsat", "unknown"}:
                return "EQUIVALENT"
        return None

    def proof(self, subject, function):  # rules 14 and 15
        archive, own, parts = self.archive, f"proof/{subject}/", 0
        answers = {
            name.removeprefix(own): " ".join(said(archive, step))
            for name, step in archive.steps.items()
            if name.startswith(own) and step["argv"][0] == "{z3}"
        }
        while batch := archive.steps.get(f"{own}parts/{parts}/list"):
            parts += len(re.findall(rb"(?m)^module Q\d+$", archive.blobs[batch["overlay"]["goals.mlw"]])) or 1
        if subject != function and self.proof(function, function) != "PROVED":
            return None
        if any(answer == "sat" and re.match("correct$|whole/|part/", asked) for asked, answer in answers.items()):
            return None if subject == function else "COUNTEREXAMPLE"
        done = {asked.split("/")[1] for asked in answers if asked.startswith("part/") and answers[asked] == "unsat"}
        is_shown = "unsat" in (answers.get("correct"), answers.get("whole/helped")) or len(done) == parts > 0
        no_input = answers.get("no_input", "sat")
        has_input = no_input == "sat" or (no_input != "unsat" and answers.get("has_input") == "unsat")
        return "PROVED" if is_shown and has_input and answers.get("contradiction") != "unsat" else None


def setting(manifest, key):
    found = re.search(rf'\b(?:{key})"?\s*[=:]\s*"(.*?)"', manifest)
    return found[1] if found else ""


def imports_in(path, manifest):
    """Each package's name, and whether only tests import it."""
    if path.endswith(".json"):
        lists = {key: names for key, names in json.loads(manifest).items() if key.endswith("import")}
        return [
            (each if isinstance(each, str) else each["path"], key != "import") for key in lists for each in lists[key]
        ]
    blocks = re.findall(r'import\s*\{(.*?)\}(\s*for "\w+")?', manifest, re.DOTALL)
    return [(name, bool(purpose)) for names, purpose in blocks for name in re.findall(r'"(.*?)"', names)]


def failures_in(runs):
    return {test for run in runs for test in run.failures}


def covered_by(runs):
    return {test for run in runs for test in run.tests}


def scores(outcomes, labels):  # rule 25
    count = Counter(outcomes.values())
    detected = count["KILLED"] + count["TIMEOUT"] + count["CRASHED"]
    viable = detected + count["SURVIVED"]
    shares = (count["KILLED"], viable), (detected, viable - list(labels.values()).count("EQUIVALENT"))
    return tuple(100 * part / whole if whole and not count["INCONCLUSIVE"] else None for part, whole in shares)


def derive(archive):
    """The outcomes, the labels KILLABLE and EQUIVALENT, the proofs that are decided, and the two scores."""
    rules, claims = Rules(archive), archive.bodies
    outcomes = dict.fromkeys(archive.mutants, "INCONCLUSIVE")
    outcomes |= {claim["mutant"]: rules.outcome(claim) for claim in claims["mutant.judged"]}
    labels = {claim["mutant"]: label for claim in claims["survivor.triaged"] if (label := rules.label(claim))}
    subjects = {
        c.get("mutant", c["function"]): c["function"] for c in claims["function.proved"] + claims["mutant.proved"]
    }
    proofs = {subject: proof for subject, function in subjects.items() if (proof := rules.proof(subject, function))}
    return {"outcomes": outcomes, "labels": labels, "proofs": proofs, "scores": scores(outcomes, labels)}
