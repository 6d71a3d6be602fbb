"""A copy's own git repository: the user's history and index, and of their settings only what holds no credential."""

import os
import re
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from collectors.checkout.copying import NOWHERE
from collectors.source.git import git_folders, joined, names_in, run_git
from profiles.model.source import Probe

# Not the hooks, the reflogs or FETCH_HEAD, which may name a remote with its password.
_SHARED = ("objects", "refs", "packed-refs", "reftable", "shallow", "lfs/objects", "info/exclude", "info/attributes")
_OF_A_WORKTREE = ("HEAD", "ORIG_HEAD", "MERGE_HEAD", "index", "sharedindex.*", "info/sparse-checkout")
_WEB_STORES = shutil.ignore_patterns("http-alternates")
_SETTINGS = re.compile(
    r"""core\.(repositoryformatversion|filemode|symlinks|ignorecase|precomposeunicode|longpaths|autocrlf|eol|safecrlf)
      | core\.(whitespace|abbrev|quotepath|sparsecheckout|sparsecheckoutcone) | index\.sparse
      | extensions\.(objectformat|refstorage|partialclone) | init\.defaultbranch | user\.(name|email)
      | branch\..+\.(remote|merge) | remote\..+\.(url|fetch|promisor|partialclonefilter)
      | submodule\.active | submodule\..+\.(url|active|branch|ignore)""",
    re.VERBOSE,
)
_LFS_SETTING = re.compile(r"filter\.lfs\.\w+\n(true|git-lfs (clean|smudge|filter-process)( --skip)?( -- %f)?)")
_LOGIN = re.compile(r"(?<=://)(?!git@[^@]*\Z).*@|\A[^/@:]*:[^/@]*@(?=[^/]*:)")  # ssh's user `git` is no secret
_QUERY = re.compile(r"(://[^?#]*)[?#].*")
_NO_USER_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def copy_repository(top: Path, copy: Path, prefix: str, changed: Collection[str], probes: list[Probe]) -> None:
    """Give the folder `copy`, which has the files of `top` that start with `prefix`, a repository like that of `top`.

    Its git does not take the other files for deleted, nor for edited the links that had to be `changed`.
    """
    folders, target = git_folders(top), copy / ".git"
    for name in ("objects", "refs", "info"):
        (target / name).mkdir(parents=True)
    for folder, patterns in ((folders[0], _SHARED), (folders[-1], _OF_A_WORKTREE)):
        for path in (path for pattern in patterns for path in folder.glob(pattern)):
            place = target / path.relative_to(folder)
            if path.is_dir():
                shutil.copytree(path, place, ignore=_WEB_STORES, ignore_dangling_symlinks=True, dirs_exist_ok=True)
            else:
                shutil.copy2(path, place)
    if (alternates := target / "objects/info/alternates").exists():  # they may be relative to the user's folder
        stores = (os.path.realpath(folders[0] / "objects" / line) for line in alternates.read_text().splitlines())
        _replace(alternates, os.fsencode("".join(f"{store}\n" for store in stores)))
    settings, exclude = names_in(run_git(probes, top, "config", "--list", "-z")), target / "info/exclude"
    lists = (path for path in (_excludes_file(settings, top), exclude) if path.is_file())
    _replace(exclude, b"\n".join(map(Path.read_bytes, lists)))
    (target / "config").write_bytes(_config(filter(_is_harmless, settings)))
    _update_index(copy, prefix, changed, probes)
    with (target / "config").open("ab") as config:  # only now, so that Proofmark itself starts no filter
        config.write(_config(filter(_LFS_SETTING.fullmatch, settings)))


def _replace(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)  # it may be read-only
    path.write_bytes(data)


def _excludes_file(settings: Iterable[str], top: Path) -> Path:
    """The user's own list of ignored files, which a command with its empty home would not find."""
    named = [each.partition("\n")[2] for each in settings if each.startswith("core.excludesfile\n")]
    usual = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git/ignore"
    return top / os.path.expanduser(named[-1] if named else usual)  # noqa: PTH111  pathlib raises without a home


def _is_harmless(setting: str) -> bool:
    key, _, value = setting.partition("\n")
    return _SETTINGS.fullmatch(key) is not None and "::" not in value.partition("/")[0]  # a helper's command line


def _config(settings: Iterable[str]) -> bytes:
    lines = []
    for setting in settings:
        key, has_value, value = setting.partition("\n")
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        lines.append(f"[{section} {_quoted(subsection)}]" if subsection else f"[{section}]")
        lines.append(f"{name} = {_quoted(value)}" if has_value else name)
        if (section, name) == ("remote", "url"):  # it may be another folder of the user's
            lines.append(f"pushurl = {NOWHERE}")
    return os.fsencode("".join(f"{line}\n" for line in lines))


def _quoted(text: str) -> str:
    """The text as a quoted string of git's, without the login and the query that a URL may have."""
    text = _QUERY.sub(r"\1", _LOGIN.sub("", text))
    return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))


def _update_index(copy: Path, prefix: str, changed: Collection[str], probes: list[Probe]) -> None:
    def git(*words: str, stdin: bytes = b"") -> bytes | None:
        return run_git(probes, copy, *words, environment=_NO_USER_SETTINGS, stdin=stdin)

    if prefix or changed:
        names, left_out = names_in(git("ls-files", "-z")), tuple(path for path in changed if path.endswith("/"))
        unlike = (n for n in names if not n.startswith(prefix) or n in changed or f"{n}/".startswith(left_out))
        git("update-index", "--skip-worktree", "-z", "--stdin", stdin=joined(unlike))
    git("update-index", "-q", "--ignore-submodules", "--refresh")  # else `git diff-index` finds every file changed
