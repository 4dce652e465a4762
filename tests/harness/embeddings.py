"""A stand-in for an embedding service. It follows OpenAI's reference for POST /v1/embeddings, and has no model."""

import json
import threading
import zlib
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self

from .servers import HOST, PASSWORD

MODEL = "bag-of-words"
DIMENSION = 16
LONGEST_TEXT = 200

Answer = tuple[int, object]


def embedding(text: str, dimension: int = DIMENSION) -> list[float]:
    """Texts that share words are near each other. Every element is exact as a float."""
    vector = [0.0] * dimension
    for word in text.lower().split():
        vector[zlib.crc32(word.encode()) % dimension] += 0.25
    return vector


def refusal(status: int, message: str) -> Answer:
    return status, {"error": {"message": message, "type": "invalid_request_error"}}


class EmbeddingService:
    def __init__(self) -> None:
        self.requests: list[list[str]] = []
        # Sees the texts of each valid request first, and may answer in the service's place.
        self.intercept: Callable[[list[str]], Answer | None] = lambda _: None
        service = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status, reply = service._answer(self.path, self.headers["Authorization"], body)
                content = json.dumps(reply).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self._server.server_port}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path: str, authorization: str | None, body: bytes) -> Answer:
        request = json.loads(body)
        texts = request["input"]
        if path != "/v1/embeddings" or request["model"] != MODEL:
            return refusal(404, "The model does not exist")
        if authorization != f"Bearer {PASSWORD}":
            return refusal(401, f"Incorrect API key provided: {authorization}")
        if set(request) - {"model", "input", "dimensions"} or not 0 < len(texts) <= 2048 or not all(texts):
            return refusal(400, "The request is invalid")
        self.requests.append(texts)
        if answer := self.intercept(texts):
            return answer
        if any(len(text) > LONGEST_TEXT for text in texts):
            return refusal(400, "This model's maximum context length is exceeded")
        dimension = request.get("dimensions", DIMENSION)
        items = [{"index": index, "embedding": embedding(text, dimension)} for index, text in enumerate(texts)]
        return 200, {"object": "list", "model": MODEL, "data": items[::-1]}
