import subprocess
import sys

from lookalike_cli.stack.servers import free_ports

FIRST_MESSAGE = """
import contextlib, sys
from lookalike.errors import Unavailable
from lookalike.storage.broker import Broker

broker, before = Broker(sys.argv[1]), set(sys.modules)
with contextlib.suppress(Unavailable):
    broker._send("extractor")
print([name for name, it in sys.modules.items() if name not in before and hasattr(it, "__path__")])
"""


def test_the_first_message_imports_no_package_on_which_two_threads_could_deadlock():
    command = [sys.executable, "-c", FIRST_MESSAGE, f"redis://127.0.0.1:{free_ports(1)[0]}"]
    assert subprocess.check_output(command, text=True).strip() == "[]"
