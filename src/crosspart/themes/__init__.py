"""From texts divided by source to the themes that cut across the sources."""

from crosspart.themes.analogues import Analogue
from crosspart.themes.result import Themes
from crosspart.themes.theme import Member, Theme
from crosspart.themes.workflow import find_themes

__all__ = ["Analogue", "Member", "Theme", "Themes", "find_themes"]
