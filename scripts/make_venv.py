"""Make .venv. Debian and Ubuntu ship Python without the part that does it, so fetch that first where it is missing."""

import importlib.util
import os
import shutil
import subprocess
import sys
import venv

if not importlib.util.find_spec("ensurepip") and shutil.which("apt-get"):
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    subprocess.run([*apt, "update"], check=False)
    subprocess.run([*apt, "install", "-y", f"python3.{sys.version_info.minor}-venv"], check=True)
venv.create(".venv", with_pip=True, symlinks=True)
