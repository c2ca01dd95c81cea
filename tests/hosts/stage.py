"""A scratch home with Longhaul installed in it, a project, and terminals of its own."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROGRAMS = ["longhauld", "longhaul-hook", "longhaulctl"]
# A scheduled prompt comes at the next full minute.
PATIENCE = int(os.environ.get("LONGHAUL_TEST_PATIENCE", "100"))


def wait_until(is_so, describe, interval=0.05):
    deadline = time.monotonic() + PATIENCE
    while not (result := is_so()):
        if time.monotonic() > deadline:
            raise AssertionError(f"never came: {describe()}")
        time.sleep(interval)
    return result


def files_in(root):
    """Every entry below a folder but its repository, with its mode and the digest of its content, or its target."""

    def content(path):
        if path.is_symlink():
            return os.readlink(path)
        return None if path.is_dir() else hashlib.sha256(path.read_bytes()).hexdigest()

    paths = [path for path in root.rglob("*") if path.relative_to(root).parts[0] != ".git"]
    return {str(path.relative_to(root)): (oct(path.lstat().st_mode), content(path)) for path in paths}


class Stage(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp(prefix="lh-")).resolve()
        self.addCleanup(shutil.rmtree, self.root, ignore_errors=True)
        self.home, self.bin = self.root / "home", self.root / "home" / "my programs"
        self.project = self.home / "shop"
        for folder in (self.project, self.bin, self.root / "tmp"):
            folder.mkdir(parents=True)
        for program in PROGRAMS:
            shutil.copy(Path(os.environ["LONGHAUL_PROGRAMS"]) / program, self.bin)
        self.environment = {
            "PATH": f"{self.bin}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
        }
        self.addCleanup(self.run_program, "longhaulctl", "daemon", "stop")
        # A server that leaves with its last pane would race with the opening of the next.
        (self.root / "tmux.conf").write_text("set -s exit-empty off\nset -g remain-on-exit on\n")
        self.addCleanup(self.tmux, "kill-server", check=False)

        self.notes = self.project / "notes.txt"
        self.notes.write_text("committed\n")
        who = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
        for arguments in (["init", "-q"], ["add", "-A"], [*who, "commit", "-qm", "first"]):
            self.run_program("git", *arguments)
        self.notes.write_text("unsaved\n")

    def run_program(self, *command, check=True):
        ran = subprocess.run(
            command,
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 2,
            start_new_session=True,
            check=False,
        )
        self.assertFalse(check and ran.returncode, f"{command}: {ran.stdout}{ran.stderr}")
        return ran.stdout

    def listing(self, *arguments):
        return json.loads(self.run_program("longhaulctl", *arguments, "--json"))

    def tmux(self, *arguments, check=True):
        return self.run_program(
            "tmux", "-S", self.root / "tmux", "-f", self.root / "tmux.conf", *arguments, check=check
        )

    def open_pane(self, *command, size=(200, 100)):
        """A pane beside any that is open. It keeps its screen when its command ends."""
        is_first = not self.tmux("list-sessions", check=False)
        opening = ["new-session", "-x", str(size[0]), "-y", str(size[1])] if is_first else ["split-window"]
        return self.tmux(*opening, "-dP", "-F", "#{pane_id}", f"{shlex.join(command)}; cat").strip()

    def screen(self, pane):
        return self.tmux("capture-pane", "-pJ", "-S", "-200", "-t", pane)

    def see(self, pane, text):
        wait_until(lambda: text in self.screen(pane), lambda: f"{text!r} on\n{self.screen(pane).strip()}")

    def enter(self, pane, text):
        self.tmux("send-keys", "-t", pane, "-l", text)
        self.see(pane, text)
        self.tmux("send-keys", "-t", pane, "Enter")

    def as_person(self, *command, status=0):
        """Runs a command to its end in a terminal, which the gate wants, and returns what it showed."""
        pane = self.open_pane("sh", "-c", '"$@"; echo "[status $?]"', "sh", *map(str, command))
        ended = wait_until(lambda: re.search(r"(?s)(.*)\[status (\d+)\]", self.screen(pane)), lambda: self.screen(pane))
        self.tmux("kill-pane", "-t", pane)
        self.assertEqual(int(ended[2]), status, ended[1])
        return ended[1]

    def approve_in_another_pane(self):
        [request] = self.listing("pending")
        pane = self.open_pane("longhaulctl", "approve", str(request["id"]))
        self.see(pane, "[y/N]")
        self.enter(pane, "y")
        self.see(pane, "Approved request")
        return self.screen(pane)
