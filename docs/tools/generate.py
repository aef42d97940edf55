"""Write the pages that come from the code. MkDocs runs this at each build; none is committed."""

import argparse
import ast
import html
import json
from importlib import import_module
from inspect import ismodule
from pathlib import Path

import mkdocs_gen_files

import deapclust
from deapclust.algorithms.parameters import COMMON_SLOTS
from deapclust.algorithms.registry import ALGORITHMS, KMEANS_ALGORITHMS
from deapclust.cli.arguments import build_parser

ROOT = Path(__file__).parents[2]
# Each page's modules, with the names that are public although they are in no `__all__`.
API = {
    "deapclust": {"deapclust": []},
    "algorithms": {"deapclust.algorithms": []},
    "custom_operators": {"deapclust.custom_operators": []},
    "objectives": {"deapclust.objectives": []},
    "experiments": {"deapclust.experiments": []},
    "tuning": {"deapclust.tuning": []},
    "reports": {
        "deapclust.reports.consensus_page": ["consensus_page"],
        "deapclust.reports.consensus": [
            "plot_cdf",
            "plot_convergence",
            "plot_heatmap",
            "plot_k_scan",
            "plot_map",
            "plot_profiles",
            "plot_survival",
        ],
        "deapclust.reports.front": ["plot_pareto_front"],
        "deapclust.reports.tuning": ["plot_front", "plot_history", "plot_importance"],
    },
    "adapters": {"deapclust.adapters.parameter_files": ["read_parameters"]},
}
# In an `__all__`, but only for the package's other folders.
INTERNAL = {"kinds_of"}
# The public members of the classes whose other members serve only the package.
MEMBERS = {
    "Algorithm": [],
    "Checkpoint": [],
    "SeededToolbox": [],
    "ContingencyObjective": ["term"],
    "Ensemble": ["n_members", "n_samples", "notes"],
    "Objective": [
        "prepare",
        "score",
        "move_deltas",
        "promise",
        "propose_starts",
        "descend",
        "evaluate",
        "individual",
    ],
}
PLACING = ["predict", "predict_proba", "assign", "embed", "markers", "save"]


def write(path, paragraphs):
    with mkdocs_gen_files.open(path, "w") as page:
        page.write("\n\n".join(paragraphs) + "\n")


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def prose(text):
    """Plain text that Markdown will leave alone."""
    return html.escape(text, quote=False).replace("*", r"\*").replace("|", r"\|")


def defining_path(module, name):
    """Where mkdocstrings finds a name. `algorithms.ga` is both a function and its module."""
    path = f"{module.__name__}.{name}"
    home = getattr(getattr(module, name), "__module__", None)
    return f"{path}.{name}" if home == path else path


def api_page(title, modules):
    yield f"# {title}"
    for path, extra in modules.items():
        module = import_module(path)
        yield prose(module.__doc__.partition("\n")[0])
        for name in sorted({*getattr(module, "__all__", ()), *extra}, key=str.lower):
            value = getattr(module, name)
            if ismodule(value) or name in INTERNAL:
                continue
            heading = f'## {path}.{name} {{ data-toc-label="{name}" }}'
            if module is not deapclust and name in deapclust.__all__:
                yield heading
                yield f"The same as [`deapclust.{name}`](deapclust.md#deapclust.{name})."
            elif isinstance(value, dict):
                yield heading
                yield f"A dict with the keys {quoted(value)}."
            else:
                options = {"heading": f"{path}.{name}", "toc_label": name}
                if name in ("EnsembleClustering", "SavedModel"):
                    options["inherited_members"] = PLACING
                if name == "ConsensusResult":
                    options["inherited_members"] = ["sizes", "is_clear", "describe", "members"]
                if name in MEMBERS:
                    options |= {"members": MEMBERS[name], "show_if_no_docstring": True}
                yield f"::: {defining_path(module, name)}\n    options: {json.dumps(options)}"


def option_row(action):
    value = action.metavar or (",".join(action.choices) if action.choices else action.dest.upper())
    words = [", ".join(action.option_strings), "" if action.nargs == 0 else value]
    meaning = prose((action.help or "") % vars(action))
    required = action.required and action.option_strings
    return f"`{' '.join(words).strip()}`", meaning + (" (required)" if required else "")


def commands_page():
    yield "# Commands"
    yield "`deapclust COMMAND --help` prints the same, and `deapclust --version` the version."
    # argparse has no public way to list what a parser holds.
    actions = build_parser()._actions
    (commands,) = (each for each in actions if isinstance(each, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        yield f"## deapclust {name}"
        yield prose(parser.description)
        for group in parser._action_groups:
            shown = [
                action
                for action in group._group_actions
                if action.dest != "help" and action.help != argparse.SUPPRESS
            ]
            if shown:
                yield table([group.title, "meaning"], map(option_row, shown))


def parameters_page():
    yield "# Algorithms' parameters"
    yield (
        'Set one with `--param population=30` or `params={"population": 30}`. A consensus '
        "algorithm has a default under each [operator set](../deap.md#the-toolbox). "
        "The last column is the range that [the tuner](../tuning.md) searches."
    )
    sections = {
        "[Consensus](../algorithms.md)": (ALGORITHMS, ["memetic", "published"]),
        "[k-means](../kmeans.md)": (KMEANS_ALGORITHMS, ["default"]),
    }
    for title, (registry, columns) in sections.items():
        yield f"## {title}"
        for name, algorithm in registry.items():
            operator_sets = (
                columns if registry is ALGORITHMS else [algorithm.needs.kmeans_operators]
            )
            rows = [
                [
                    f"`{key}`",
                    *(parameter.default_under(operators) for operators in operator_sets),
                    prose(f"{parameter.meaning}: {parameter.valid_values}"),
                    " to ".join(map(str, parameter.tuning or ()))
                    or ", ".join(map(str, parameter.choices)),
                ]
                for key, parameter in algorithm.parameters.items()
            ]
            yield f"### {name}"
            yield table(["parameter", *columns, "meaning", "tuned"], rows)


def slots_page():
    yield "# The slots that each algorithm calls"
    yield (
        f"Every algorithm calls {quoted(COMMON_SLOTS)}. It calls the slots below too, some only "
        "when a parameter asks for them, and no others. "
        "[The toolbox](../deap.md#the-toolbox) says what each one holds."
    )
    for title, registry in (("consensus", ALGORITHMS), ("k-means", KMEANS_ALGORITHMS)):
        rows = [[f"`{name}`", quoted(each.needs.slots)] for name, each in registry.items()]
        yield table([title, "slots"], rows)


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def examples_page():
    yield "# Examples"
    yield "Whole programs, from the repository's `examples/` folder."
    for path in sorted(ROOT.glob("examples/*.py")):
        source = path.read_text(encoding="utf-8")
        docstring = ast.parse(source).body[0]
        code = "\n".join(source.splitlines()[docstring.end_lineno :]).strip()
        yield f"## {path.stem}"
        yield docstring.value.value
        yield f"```python\n{code}\n```"


for page, modules in API.items():
    title = page if page == "deapclust" else f"deapclust.{page}"
    write(f"reference/{page}.md", api_page(title, modules))
write("reference/commands.md", commands_page())
write("reference/parameters.md", parameters_page())
write("reference/slots.md", slots_page())
write("examples.md", examples_page())
for name in ("CONTRIBUTING", "CHANGELOG"):
    write(f"{name.lower()}.md", [(ROOT / f"{name}.md").read_text(encoding="utf-8")])
