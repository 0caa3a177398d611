import re
from pathlib import Path

import crosspart

LAYERS = [
    {"_core", "_core_avx2", "_scan", "_lazy", "__version__"},
    {"kernels"},
    {"base"},
    {"cluster", "naive_bayes", "text", "io", "metrics", "datasets"},
    {"themes", "authorship"},
    {"report", "storage"},
    {"cli"},
]


def test_layers_import_only_downward():
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    root = Path(crosspart.__file__).parent
    for path in root.rglob("*.py"):
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for name in (
            re.findall(r"from crosspart(?:\.| import )(\w+)", path.read_text("utf-8"))
            if own in level
            else ()
        ):
            assert name == own or level[name] < level[own], f"{path} imports {name}"
