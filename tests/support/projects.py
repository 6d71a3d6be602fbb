"""Small projects, and runs of the real command on them."""

import json
import subprocess

from tests.support.running import campaign, write_tree


def commit(root, files):
    write_tree(root, files)
    for script in root.glob("*.sh"):
        script.chmod(0o755)
    git = ["git", "-C", root, "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True)
    return root


def run_checks(root, profile, name="run", env=None):
    path = root.parent / f"{name}.json"
    path.write_text(json.dumps({"profile": "checks", **profile}))
    return campaign(root, "--profile", path, name=name, env=env)


def checks_of(run):
    return {check["name"]: check for check in run.report["checks"]}


def sh(script, **keys):
    return {"argv": ["sh", "-c", script], **keys}
