"""Write docs/reference.md from the public signatures and their docstrings.

python scripts/reference.py
"""

import inspect
import re
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
MODULES = ["graphrec", "graphrec.analysis", "graphrec.forecast", "graphrec.inputs"]
METHODS = {
    "Graph": "load check_in publish unpublish forget summary query similar pathsim path_counts "
    "path_instances path_cypher paths propose_mapping snapshot close",
    "Model": "recommend recommend_all rerank audience similar_places place_vectors weights "
    "report using refresh save",
    "Evaluation": "summary verdicts html",
}
INTRODUCTION = """# Python reference

`scripts/reference.py` writes this page from the code, and `help()` shows the same text."""


def page():
    parts = [INTRODUCTION]
    for module in map(import_module, MODULES):
        named = {name: getattr(module, name) for name in module.__all__}
        errors = {name: it for name, it in named.items() if is_error(it)}
        parts += [f"## `{module.__name__}`"]
        for name, value in sorted(named.items(), key=lambda it: (it[0][0].isupper(), it[0])):
            if name not in errors and (inspect.isfunction(value) or inspect.isclass(value)):
                parts += entry("###", name, value)
                for method in METHODS.get(name, "").split():
                    parts += entry("####", f"{name}.{method}", getattr(value, method))
        if errors:
            rows = [
                f"| `{name}` | `{it.__base__.__name__}` | {it.__doc__} |"
                for name, it in errors.items()
            ]
            table = "\n".join(["| error | is a | meaning |", "| --- | --- | --- |", *rows])
            parts += ["### Errors", table]
    return "\n\n".join(parts) + "\n"


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def entry(level, name, value):
    parts = [f"{level} `{name}`"]
    if inspect.isfunction(value):
        parts.append(f"```text\n{signature(name.rpartition('.')[2], value)}\n```")
    text = inspect.cleandoc(value.__doc__ or "")
    if not text.startswith(f"{name}("):  # a dataclass's own docstring only repeats its fields
        text = re.sub(r"^Args:\n", "", text, flags=re.MULTILINE)
        parts.append(re.sub(r"^ *(\w+(?:, \w+)*): ", r"- `\1`: ", text, flags=re.MULTILINE))
    return list(filter(None, parts))


def signature(name, function):
    """Names and defaults. The annotations print differently in each version of Python."""
    own = inspect.signature(function)
    plain = [it.replace(annotation=it.empty) for it in own.parameters.values() if it.name != "self"]
    text = str(own.replace(parameters=plain, return_annotation=own.empty))
    text = re.sub(r"<[\w.]*?(\w+) object at 0x\w+>", r"\1()", text)
    return "\n    ".join(re.findall(r".{1,90}(?:, |$)", name + text)).replace(" \n", "\n")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
