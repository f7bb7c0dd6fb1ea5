import os
import signal
import socket
import sys

KILLED = 137


def hand_over(address: str, arguments: list[str]) -> int | None:
    """The exit status of the job, as run by `mtmkl.steps.warm`. None if no server is there."""
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(address):
            return None
        request = os.fsencode("\0".join(arguments))
        try:
            server.sendall(b"%d\n%s" % (len(request), request))
            return server.recv(1)[0]
        except (OSError, IndexError):
            return KILLED


def run_here(arguments: list[str]) -> int:
    from importlib.util import module_from_spec, spec_from_file_location
    from pathlib import Path

    # Run by its path, this file uses the package around it. A conda environment then needs only
    # our dependencies, and cannot pick up the packages that are installed beside mtmkl.
    if "mtmkl" not in sys.modules:
        spec = spec_from_file_location("mtmkl", Path(__file__).parents[1] / "__init__.py")
        assert spec is not None and spec.loader is not None
        sys.modules["mtmkl"] = package = module_from_spec(spec)
        spec.loader.exec_module(package)

    from mtmkl.steps import runner, warm

    if arguments and arguments[0].startswith("--serve="):
        return warm.serve(int(arguments[0].removeprefix("--serve=")))
    return runner.main(arguments)


if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then ends even compiled code at once
status = hand_over(os.environ["MTMKL_WARM"], sys.argv[1:]) if "MTMKL_WARM" in os.environ else None
if status is None:
    status = run_here(sys.argv[1:])
sys.stdout.flush()
os._exit(status)  # taking the libraries apart would be a tenth of a short job
