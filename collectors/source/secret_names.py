"""The names of files that usually hold a password. Such a file is short, so its plain hash could be guessed."""

import re

_SECRET = re.compile(
    r"""(?:
        \.env(?:[._-].*)? | .+\.env | \.envrc | \.flaskenv | \.dev\.vars
      | [._]netrc | \.npmrc | \.yarnrc\.yml | \.pypirc | \.pgpass | \.my\.cnf | \.htpasswd | \.git-credentials
      | \.vault[_-]pass(?:word)?(?:\.txt)? | .+\.tfvars(?:\.json)?
      | \.secrets? | credentials | \.?(?:secret|credential|password)s?\.(?:json|ya?ml|toml|ini|txt|properties)
    )\Z""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATES = (".example", ".sample", ".template", ".dist")


def is_named_as_secret(path: str) -> bool:
    return _SECRET.match(path.rpartition("/")[2]) is not None and not path.endswith(_TEMPLATES)
