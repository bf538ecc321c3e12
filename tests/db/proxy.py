"""A Bolt proxy on loopback, which makes one real server look like a cluster or like a fault."""

import socket
import socketserver
import threading
from contextlib import suppress

RUN, ROUTE, SUCCESS = b"\x10", b"\x66", b"\xb1\x70"


class Proxy(socketserver.ThreadingTCPServer):
    """Passes messages to the server of a `Login`. Tests change its attributes as it runs."""

    daemon_threads = True

    def __init__(self, login, tls=None):
        super().__init__(("127.0.0.1", 0), _Connection)
        host, _, port = login.uri.partition("://")[2].rpartition(":")
        self.upstream, self.tls = (host, int(port)), tls
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.requests = []
        """Each message from a client, as it was sent."""
        self.to_server, self.to_client = {}, {}
        """Bytes to replace in the messages that go each way."""
        self.writers, self.readers = [self.address], [self.address]
        self.hangs_up = False
        self.flowing = threading.Event()
        self.flowing.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.hangs_up = True
        self.flowing.set()
        self.shutdown()
        self.server_close()

    def queries(self):
        return [message for message in self.requests if message[1:2] == RUN]

    def routing_table(self):
        roles = {"ROUTE": [self.address], "WRITE": self.writers, "READ": self.readers}
        servers = [{"role": role, "addresses": it} for role, it in roles.items() if it]
        return SUCCESS + packed({"rt": {"ttl": 100, "servers": servers}})


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        proxy, client = self.server, self.request
        with suppress(OSError), socket.create_connection(proxy.upstream) as server:
            client = proxy.tls.wrap_socket(client, server_side=True) if proxy.tls else client
            with client, client.makefile("rb") as asked:
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                greeting = asked.read(20)
                if not self.may_go_on():
                    return
                # With no offer to negotiate, the server's answer is four bytes long.
                server.sendall(greeting.replace(b"\0\0\1\xff", bytes(4)))
                client.sendall(server.recv(4))
                threading.Thread(target=self.answer, args=(server, client), daemon=True).start()
                try:
                    self.ask(asked, server, client)
                finally:
                    client.shutdown(socket.SHUT_RDWR)
                    server.shutdown(socket.SHUT_RDWR)

    def ask(self, asked, server, client):
        for message in messages(asked):
            if not self.may_go_on():
                return
            self.server.requests.append(message)
            if message[1:2] == ROUTE:
                send(client, self.server.routing_table(), {})
            else:
                send(server, message, self.server.to_server)

    def answer(self, server, client):
        with suppress(OSError), server.makefile("rb") as answered:
            for message in messages(answered):
                self.server.flowing.wait()
                send(client, message, self.server.to_client)

    def may_go_on(self):
        self.server.flowing.wait()
        return not self.server.hangs_up


def messages(stream):
    """Bolt sends each in chunks, and ends it with an empty one. An empty message is a heartbeat."""
    message = b""
    while header := stream.read(2):
        if size := int.from_bytes(header):
            message += stream.read(size)
        else:
            yield message
            message = b""


def send(end, message, replacements):
    for old, new in replacements.items():
        message = message.replace(old, new)
    chunks = (message[start : start + 65535] for start in range(0, len(message), 65535))
    end.sendall(b"".join(len(chunk).to_bytes(2) + chunk for chunk in chunks) + bytes(2))


def packed(value):
    """A small value as Bolt encodes it."""
    match value:
        case int():
            return bytes([value])
        case str():
            size = len(value)
            return bytes([0x80 + size] if size < 16 else [0xD0, size]) + value.encode()
        case list():
            return bytes([0x90 + len(value)]) + b"".join(map(packed, value))
    return bytes([0xA0 + len(value)]) + b"".join(packed(k) + packed(v) for k, v in value.items())
