"""A stand-in for Docker's HTTP API, on loopback. It knows the calls that testcontainers makes."""

import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit


class Engine(ThreadingHTTPServer):
    """`run_neo4j` takes a container's variables, and returns the port where it answers."""

    def __init__(self, run_neo4j):
        super().__init__(("127.0.0.1", 0), _Request)
        self.url = f"tcp://127.0.0.1:{self.server_port}"
        self.run_neo4j = run_neo4j
        self.reaper = socket.create_server(("127.0.0.1", 0))
        self.images, self.containers = set(), []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.reaper.close()

    def answer(self, method, path, query, body):
        match method, path:
            case "GET", ["_ping"]:
                return 200, b"OK"
            case "GET", ["version"]:
                return 200, {"ApiVersion": "1.47"}
            case "POST", ["images", "create"]:
                self.images.add(f"{query['fromImage'][0]}:{query['tag'][0]}")
                return 200, {"status": "Downloaded"}
            case "GET", ["images", *name, "json"]:
                if "/".join(name) in self.images:
                    return 200, {"Id": "sha256:0"}
                return 404, {"message": "No such image"}
            case "POST", ["containers", "create"]:
                number = str(len(self.containers))
                created = {"Id": number, "Config": body, "State": {"Status": "created"}}
                self.containers.append(created)
                return 201, {"Id": number}
            case _, ["containers", number, *action] if number.isdecimal():
                return self._act(self.containers[int(number)], method, action)
        return 501, {"message": f"The stand-in does not know {method} {path}"}

    def _act(self, container, method, action):
        config = container["Config"]
        match method, action:
            case "POST", ["start"]:
                is_neo4j = config["Image"].startswith("neo4j:")
                variables = dict(line.split("=", 1) for line in config["Env"])
                port = self.run_neo4j(variables) if is_neo4j else self.reaper.getsockname()[1]
                ports = {it: [{"HostPort": str(port)}] for it in config["ExposedPorts"]}
                container |= {"State": {"Status": "running"}, "NetworkSettings": {"Ports": ports}}
            case "GET", ["logs"]:
                line = b"INFO Remote interface available at http://localhost:7474/\n"
                return 200, b"\1\0\0\0" + len(line).to_bytes(4) + line
            case "GET", ["json"]:
                return 200, container | {"Config": config | {"Tty": False}}
            case "DELETE", []:
                container["State"] = {"Status": "removed"}
        return 204, b""


class _Request(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        path = unquote(re.sub(r"^/v[\d.]+", "", url.path)).strip("/").split("/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        status, answer = self.server.answer(self.command, path, parse_qs(url.query), body)
        content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_DELETE = respond

    def log_message(self, *_):
        pass
