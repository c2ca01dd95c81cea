"""The systemd units and the launchd agent, as far as they can be tried with neither manager running."""

from __future__ import annotations

import os
import plistlib
import shutil
import socket
import subprocess
from pathlib import Path

from stage import PATIENCE, Stage, wait_until

CHECKOUT = Path(__file__).resolve().parents[2]
# It answers as a user's manager would, and notes what it was asked.
SYSTEMCTL = """#!/bin/sh
echo "$*" >> "$HOME/systemctl.log"
[ "$2" != show-environment ] || echo "HOME=$HOME"
"""


class Services(Stage):
    def verify(self, folder):
        self.environment["XDG_RUNTIME_DIR"] = str(self.root / "tmp")
        units = [str(folder / f"longhaul.{kind}") for kind in ("socket", "service")]
        self.run_program("systemd-analyze", "--user", "verify", "--recursive-errors=no", *units)

    def test_the_units_are_sound_as_shipped(self):
        (self.home / ".cargo").mkdir()
        (self.home / ".cargo/bin").symlink_to(self.bin)
        self.verify(CHECKOUT / "systemd")

    def test_setup_installs_units_that_fit_the_installation_and_uninstall_removes_them(self):
        (self.bin / "systemctl").write_text(SYSTEMCTL)
        (self.bin / "systemctl").chmod(0o755)
        self.environment["LONGHAUL_HOME"] = str(self.home / "100% mine")
        units = self.home / ".config/systemd/user"
        self.run_program("longhaulctl", "setup", "pi", "--yes", "--no-service")
        self.assertFalse(units.exists())
        self.run_program("longhaulctl", "setup", "pi", "--yes")
        self.verify(units)
        self.assertIn(f"{self.home}/100%% mine/run/longhaul.sock", (units / "longhaul.socket").read_text())
        self.run_program("longhaulctl", "uninstall", "--yes")
        self.assertFalse((self.home / ".config").exists())
        asked = (self.home / "systemctl.log").read_text()
        self.assertRegex(asked, "(?s)daemon-reload.*enable --now longhaul.socket.*disable --now")

    def test_the_daemon_takes_an_activated_socket_says_it_is_ready_and_leaves_the_socket(self):
        address = self.home / ".local/state/longhaul/run/longhaul.sock"
        address.parent.mkdir(parents=True, mode=0o700)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(self.root / "notify"))
            manager.settimeout(PATIENCE)
            variables = ["-E", f"NOTIFY_SOCKET={self.root}/notify", "-E", f"HOME={self.home}"]
            command = ["systemd-socket-activate", "-l", address, *variables, self.bin / "longhauld"]
            with subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL) as activator:
                self.addCleanup(activator.kill)
                wait_until(address.exists, lambda: "the socket")
                pid = self.listing("status")["daemon"]["pid"]
                self.run_program("longhaulctl", "daemon", "stop")
            self.assertEqual((pid, activator.returncode), (activator.pid, 0))
            self.assertIn(b"READY=1", manager.recv(100))
        self.assertTrue(address.exists())

    def test_an_upgrade_under_a_manager_leaves_the_socket_to_it(self):
        address = self.home / ".local/state/longhaul/run/longhaul.sock"
        address.parent.mkdir(parents=True, mode=0o700)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(address))
            listener.listen()
            # As a manager would, it starts the daemon again on the same socket.
            start = "sh -c 'LISTEN_PID=$$ LISTEN_FDS=1 exec longhauld' 3<&0"
            with subprocess.Popen(["sh", "-c", f"{start}; {start}"], stdin=listener, env=self.environment):
                before, inode = self.listing("status")["daemon"]["pid"], address.stat().st_ino
                shutil.copy(self.bin / "longhauld", self.bin / "new")
                os.replace(self.bin / "new", self.bin / "longhauld")
                after = self.listing("status")["daemon"]["pid"]
                variables = Path(f"/proc/{after}/environ").read_text()
                self.run_program("longhaulctl", "daemon", "stop")
        self.assertNotEqual(before, after)
        self.assertIn("LISTEN_FDS", variables)
        self.assertEqual(inode, address.stat().st_ino)

    def test_the_property_list_parses(self):
        agent = plistlib.loads((CHECKOUT / "launchd/longhaul.daemon.plist").read_bytes())
        self.assertEqual(agent["Sockets"]["Listener"], {"SockPathName": "@SOCKET@", "SockPathMode": 0o700})
        self.assertEqual(agent["ProgramArguments"], ["@DAEMON@"])
