"""A module with dependencies beside it, and one campaign on it for each toolchain."""

from functools import cache

from tests.support.collecting import committed
from tests.support.running import Run, proofmark

LIB, MEMBER = ".proofmark/beside/u+lib", ".proofmark/beside/u+member"
UNREAD = "not for the ledger"
WORKSPACE = {
    "moon.work": 'members = ["./app", "./member", "./other"]\n',
    "app/moon.mod.json": '{"name": "u/app", "deps": {"u/lib": {"path": "../lib"}, "u/member": "0.1.0"}}',
    "app/moon.pkg": 'import { "u/lib", "u/member" }\n',
    "app/a.mbt": "pub fn f(n : Int) -> Int { n + @lib.two() - @member.zero() }\n",
    "app/a_test.mbt": "test { assert_eq(@app.f(1), 3) }\n",
    "lib/moon.mod.json": '{"name": "u/lib", "version": "0.1.0", "source": "src"}',
    "lib/src/moon.pkg": "",
    "lib/src/two.mbt": "pub fn two() -> Int { 1 + 1 }\n",
    "member/moon.mod": 'name = "u/member"\nversion = "0.1.0"\n',
    "member/moon.pkg": "",
    "member/zero.mbt": "pub fn zero() -> Int { 0 }\n",
    "other/moon.mod.json": '{"name": "u/other", "source": "src"}',
    "other/src/moon.pkg": "",
} | dict.fromkeys(["notes.mbt", "lib/loose.mbt", "lib/src/notes.txt", "lib/src/a_test.mbt", "other/src/o.mbt"], UNREAD)


@cache
def run_beside(base, home=None):
    """With a `home`, only the profile and MOON_HOME say so."""
    name = "native" if home else "embedded"
    profile = f'toolchain = "{name}"\ntarget = "js"\noperators = ["arithmetic"]\n'
    root = committed(base / f"beside {name}", WORKSPACE | {"app/proofmark.toml": profile}) / "app"
    folder, environment = base / f"beside-{name}-run", {"MOON_HOME": str(home or "")}
    return Run(root, folder, proofmark("run", root, "--artifact-dir", folder, "--no-triage", env=environment))
