"""From texts divided by source to the themes that cut across the sources."""

from crosspart.themes.analogues import Analogue
from crosspart.themes.result import Member, Theme, Themes
from crosspart.themes.workflow import find_themes

__all__ = ["Analogue", "Member", "Theme", "Themes", "find_themes"]
