"""From a class to its tag, and back."""

from survsynth.core import plugins
from survsynth.core.errors import InputError
from survsynth.core.tags import predictors, protections, synthesis

TAGS = synthesis.TAGS | predictors.TAGS | protections.TAGS
_OWN = {path: tag for tag, path in TAGS.items()}
_GROUPS = ("generators", "predictors", "parts")


def tag_of(kind: type) -> str:
    """An outside package's class goes by its entry point, as "generators:NAME"."""
    path = plugins.class_path(kind)
    if tag := _OWN.get(path) or next((tag for tag, found in _outside().items() if found == path), None):
        return tag
    raise TypeError(f"{path} has no tag. Give it an entry point in the group survsynth.parts.")


def class_of(tag: str) -> type:
    if not (path := TAGS.get(tag) or _outside().get(tag)):
        fix = "Install the package that made it." if ":" in tag else "Upgrade survsynth."
        raise InputError(f"The model has a part called {tag!r}, which is not known here. {fix}")
    return plugins.resolve(path)


def _outside() -> dict[str, str]:
    return {f"{group}:{name}": path for group in _GROUPS for name, path in plugins.installed(group).items()}
