"""How to install Pango, the one system library that the PDF needs."""

import shutil
import sys

_COMMANDS = (
    "apt-get install -y libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core",
    "dnf install -y pango dejavu-sans-fonts",
    "apk add pango harfbuzz-subset font-dejavu",
    "pacman -S --needed --noconfirm pango ttf-dejavu",
    "zypper install -y libpango-1_0-0 dejavu-fonts",
)


def install_command() -> list[str] | None:
    commands = ["brew install pango"] if sys.platform == "darwin" else _COMMANDS
    return next((words for words in map(str.split, commands) if shutil.which(words[0])), None)


def install_line() -> str:
    if sys.platform == "darwin":
        return "brew install pango"
    if sys.platform == "win32":
        return "install MSYS2, then in its shell: pacman -S mingw-w64-x86_64-pango"
    command = install_command()
    return " ".join(["sudo", *command]) if command else "install `pango` with your system's package manager"
