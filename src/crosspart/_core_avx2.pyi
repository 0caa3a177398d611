from typing import Any

build: Any
