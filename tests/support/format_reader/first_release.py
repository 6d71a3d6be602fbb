"""The page's "Ledgers of 0.1.0": the legends and citations that such a ledger lacks."""

import posixpath
import re
from collections import defaultdict

from tests.support.format_reader.output import TEST_FIELDS, drives


def recovered_legends(archive):
    legends, programs, known = {}, {}, {test[:4]: test for test in archive.tests}
    for name, step in archive.steps.items():
        if drives(step, "compile"):
            numbered = defaultdict(dict)
            for call in archive.job(step):
                package = call["package"].removesuffix("_blackbox_test")
                for file, _, digest in call.get("files", ()):
                    suite = re.fullmatch(r"__proofmark_(internal|whitebox|blackbox)\.mbt", file)
                    text = archive.blobs[step["inputs"][digest]].decode() if suite else ""
                    for number, in_hex, index in re.findall(r"(\d+) => __test_([0-9a-f]+)_(\d+)\(", text):
                        path = posixpath.normpath(f"{call['directory']}/{bytes.fromhex(in_hex).decode()}")
                        numbered[package][int(number)] = (package, suite[1], path, int(index))
                if call["type"] == "link":
                    programs[step["input_tree"], step["files"].get(f"{{tmp}}/{call['output']}")] = numbered[package]
            if name.startswith("viability/"):
                legends[name] = {"copies": recovered_copies(archive, step)}
        elif drives(step, "test"):
            job, tests = archive.job(step), {}
            for number, place in job["tests"].items():
                key = programs[step["input_tree"], step["inputs"][job["programs"][place["program"]]]][place["index"]]
                test = known.get(key, (*key, 0, "panic" if place["panics"] else ""))
                tests[number] = dict(zip(TEST_FIELDS, test, strict=True))
            legends[name] = {"tests": tests, "switches": recovered_switches(archive, step) if job["probes"] else {}}
    return legends


def bare(text):
    return re.sub(rb"[\s(){}!]|proofmark_|: (Bool|Array\[Bool\]|_) (?==)", b"", text)


def branches(archive, step):
    """Each one's number, its lines, and the mutants that it fits."""
    for path in step["overlay"].keys() & archive.source:
        source, overlay, place, done = archive.source[path], archive.blobs[step["overlay"][path]], 0, 0
        mutants = [mutant for mutant in archive.mutants.values() if mutant["path"] == path]
        for opening in re.finditer(rb"if proofmark_on\((\d+)\) (?=\{)", overlay):
            between = overlay[done : opening.start()]
            for twin in re.finditer(rb"\nlet proofmark_(\S+) : [^=]*= ", between):
                place = len(bare(source[: re.search(rb"const\s+%s\b[^=]*=" % twin[1], source).end()]))
                between = twin.string[twin.end() :]
            place, start, end = place + len(bare(between)), opening.end(), closing(overlay, opening.end())
            done = end + len(b";" if overlay.startswith(b";", end) else b" else")
            lines = [overlay.count(b"\n", 0, offset) + 1 for offset in (start, end)]
            yield int(opening[1]), lines, [m for m in mutants if fits(bare(overlay[start:end]), place, m, source)]


def closing(text, start):
    depth = 0
    for token in re.compile(rb"""//.*|[#$]\|.*|"(\\.|[^"\\])*"|'(\\.|[^'\\])+'|[{}]""").finditer(text, start):
        if not (depth := depth + {b"{": 1, b"}": -1}.get(token[0], 0)):
            return token.end()
    raise AssertionError("the branch is never closed")


def fits(text, place, mutant, source):
    before = bare(source[: mutant["offset"]])
    edited = before[place:] + bare(mutant["replacement"].encode())
    goes_further = text.startswith(edited) and (edited + bare(source[mutant["end"] :])).startswith(text)
    return len(before) >= place and (text == edited or (goes_further and not bare(source).startswith(text, place)))


def recovered_switches(archive, step):
    tested = re.findall(r"mutant_(m-\w+?)_(?:wb)?test\.mbt", " ".join(step["overlay"].keys() - archive.source))
    free, switches = set(tested or archive.mutants), {}
    for number, _, fitting in sorted(branches(archive, step), key=lambda branch: branch[0]):
        for mutant in [each["id"] for each in fitting if number and each["id"] in free][:1]:
            switches[str(number)] = mutant
            free.remove(mutant)
    return switches


def recovered_copies(archive, step):
    if re.search(r"/deletions[.\d]*(/cold)?$", step["step"]):
        found = [each for path in step["overlay"] for each in deletions(archive, path, step["overlay"][path])]
        found = [(found[0][0], None)] if len(found) == 1 else found
    else:
        found = [(mutant, lines) for _, lines, fitting in branches(archive, step) for mutant in fitting]

    def shared(mutant):
        return (mutant["path"], mutant["offset"], mutant["end"]) if mutant["group"] == "condition" else mutant["id"]

    copies = {shared(mutant): copy for mutant, copy in found}
    return {name: copies[shared(mutant)] for name, mutant in archive.mutants.items() if shared(mutant) in copies}


def deletions(archive, path, digest):
    source, overlay, made, lines, shift, done = archive.source[path], archive.blobs[digest], [], [1], 0, 0
    for mutant in sorted(archive.mutants.values(), key=lambda mutant: mutant["offset"]):
        if mutant["path"] == path and mutant["group"] in ("condition", "body") and mutant["offset"] >= done:
            replacement, at = mutant["replacement"].encode(), mutant["offset"] + shift
            if overlay.startswith(replacement + re.match(rb"\s*\S?", source[mutant["end"] :])[0], at):
                made.append(mutant)
                lines.append(overlay.count(b"\n", 0, at) + 1)
                shift, done = at + len(replacement) - mutant["end"], mutant["end"]
    lines.append(len(overlay))
    return [(mutant, [lines[number], lines[number + 2]]) for number, mutant in enumerate(made)]


def recovered_citations(rules, claim):
    steps, runs = claim.get("steps", ()), rules.runs
    own = [row for row in runs if row[0] in steps and runs[row].switch == claim["mutant"]]
    cites = [(role, *row) for role, row in zip(("run", "repeat"), own, strict=False)]
    unswitched = [row for row in runs if steps and row[0] == steps[-1] and not runs[row].switch]
    if "test" in claim:
        cites += [("pristine", *row) for row in runs if row[0] in steps and row[0].endswith("/pristine/test")]
        return cites + [("control", *row) for row in unswitched if runs[row].tests == runs[own[0]].tests]
    if all(drives(rules.archive.steps[step], "compile") for step in steps):
        return [("build" if claim.get("covered_by") == [] else "refusal", step, None) for step in steps]
    if any(step.startswith("switched/") for step in steps):
        named = f"switched/coverage/{rules.package_of(rules.archive.mutants[claim['mutant']]['path'])}"
        cites.append(("coverage", named if (named, 0) in runs else "switched/coverage", 0))
        if own and not runs[own[0]].passed:
            wanted = [runs[own[1]].tests] if own[1:] else [runs[own[0]].tests, [runs[own[0]].halted_in]]
            controls = [row for row in unswitched if runs[row].tests in wanted and runs[row].passed]
            cites += [("control", *row) for row in controls[:1]]
        return cites
    roles = {"test": "run", "repeat": "repeat", "control": "control"}
    return [(roles[ending], *row) for row in runs if row[0] in steps and (ending := row[0].split("/")[-1]) in roles]
