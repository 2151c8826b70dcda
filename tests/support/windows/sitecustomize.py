"""On PYTHONPATH, this takes from Python what Windows lacks, and adds some of its quirks."""

import io
import os
import signal
import sys
import tempfile

# These choose their code by platform, so they load their Linux side while they still can.
for name in ("asyncio", "click._termui_impl", "joblib", "numpy", "psutil", "threadpoolctl"):
    __import__(name)

MODULES = """
    _curses _posixshmem _posixsubprocess crypt curses fcntl grp nis posix pty pwd readline resource
    spwd syslog termios tty
"""
# What Windows does have, of all that `os` and `signal` take from the system.
OS_NAMES = """
    DirEntry EX_OK F_OK O_APPEND O_CREAT O_EXCL O_RDONLY O_RDWR O_TRUNC O_WRONLY R_OK TMP_MAX W_OK
    X_OK _exit abort access chdir chmod close closerange cpu_count device_encoding dup dup2 environ
    error execv execve fspath fstat fsync ftruncate get_inheritable get_terminal_size getcwd getcwdb
    getlogin getpid getppid isatty kill link listdir lseek lstat mkdir open pipe putenv read
    readlink remove rename replace rmdir scandir set_inheritable stat stat_result statvfs_result
    strerror symlink system terminal_size times times_result truncate umask uname_result unlink
    unsetenv urandom utime waitpid waitstatus_to_exitcode write
"""
SIGNAL_NAMES = """
    NSIG SIGABRT SIGFPE SIGILL SIGINT SIGSEGV SIGTERM SIG_DFL SIG_IGN default_int_handler getsignal
    raise_signal set_wakeup_fd signal strsignal valid_signals
"""

for module, source, kept in ((os, "posix", OS_NAMES), (signal, "_signal", SIGNAL_NAMES)):
    for name in set(vars(sys.modules[source])) - set(kept.split()):
        if not name.startswith("_") and hasattr(module, name):
            delattr(module, name)
sys.modules.update(dict.fromkeys(MODULES.split()))
tempfile.TemporaryFile = tempfile.NamedTemporaryFile


class Pipe(io.FileIO):
    def seekable(self):
        return True

    def seek(self, *_):
        return 0

    tell = seek


sys.stdin = io.TextIOWrapper(io.BufferedReader(Pipe(0, closefd=False)), "cp1252")
sys.stdout.reconfigure(encoding="cp1252", errors="strict")
