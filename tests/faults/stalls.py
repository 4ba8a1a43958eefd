"""Clients that fall silent in the middle of a request, as a laptop does when its lid is shut."""

import socket
from contextlib import ExitStack, contextmanager

from lookalike_cli.stack.servers import HOST


def beginning(stack, route, sent=b"x"):
    """A multipart request that promises far more than the bytes that are `sent`."""
    part = "files" if route == "images" else "image"
    head = (
        f"POST /api/v1/collections/default/{route} HTTP/1.1\r\nHost: {HOST}\r\n"
        f"Authorization: Bearer {stack.key}\r\nContent-Length: {len(sent) + 100_000}\r\n"
        "Content-Type: multipart/form-data; boundary=b\r\n\r\n"
        f'--b\r\nContent-Disposition: form-data; name="{part}"; filename="a.jpg"\r\n\r\n'
    )
    return head.encode() + sent


@contextmanager
def silent_after(stack, beginnings):
    with ExitStack() as held:
        clients = []
        for sent in beginnings:
            clients.append(held.enter_context(socket.create_connection((HOST, stack.port), 90)))
            clients[-1].sendall(sent)
        yield clients


def stalled(stack, count):
    """In a body, in the headers, and after a refusal."""
    upload = beginning(stack, "images")
    kinds = [upload, upload[:60], upload.replace(stack.key.encode(), b"wrong")]
    return silent_after(stack, [kinds[number % 3] for number in range(count)])


def is_dropped(client):
    """Waits until the gateway hangs up."""
    try:
        while client.recv(65_536):
            pass
    except ConnectionResetError:
        pass
    except TimeoutError:
        return False
    return True
