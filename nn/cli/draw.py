"""`draw`."""

from contextlib import suppress
from pathlib import Path

import click

from nn.cli import options
from nn.cli.terminal import say


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.PATH)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port to use.  [default: any that is free]")
@click.option("--browser/--no-browser", default=True, help="Whether to open the page.")
@options.plugin
def draw(model_file: Path, port: int, browser: bool) -> None:
    """Draw on a page, and see what a model makes of it.

    The page is served to this computer alone, until you press Ctrl-C.
    """
    import threading
    import webbrowser

    from nn.drawing.server import Server, check
    from nn.files.streams import naming
    from nn.models import saved

    model = saved.load(model_file)
    with naming(model_file):
        check(model)
    with naming(f"port {port}"):
        server = Server(model, port)
    with server, suppress(KeyboardInterrupt):
        address = f"http://{server.hosts[0]}/"
        say(f"Draw at {address} and press Ctrl-C here to stop.")
        if browser:  # opening some browsers does not return until they are closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.serve_forever()
