"""Install Pango, which the PDF needs, with the system's package manager. Do nothing if it is there."""

import os
import subprocess
import sys

from reportgen.report.printer import install_command, install_line

if subprocess.run([sys.executable, "-c", "import weasyprint"], capture_output=True, check=False).returncode:
    command = install_command()
    if command is None:
        sys.exit(f"The PDF needs Pango. To get it: {install_line()}")
    sudo = [] if command[0] == "brew" or os.geteuid() == 0 else ["sudo"]
    print(f"Installing Pango: {install_line()}", flush=True)
    if command[0] == "apt-get":
        subprocess.run([*sudo, "apt-get", "update"], check=False)
    sys.exit(subprocess.run([*sudo, *command], check=False).returncode)
