"""The server's side of the login, as openGauss does it."""

import hashlib
import hmac
import secrets
import struct

ITERATIONS = 10000
CODES = {"sha256": 10, "md5 over sha256": 11, "sm3": 13}


class Challenge:
    def __init__(self, method: str, user: str, password: str) -> None:
        self._method = method
        self._token = secrets.token_bytes(4)
        self._salt = secrets.token_bytes(32)
        self._md5 = hashlib.md5((password + user).encode()).hexdigest()
        stretched = hashlib.pbkdf2_hmac("sha1", password.encode(), self._salt, ITERATIONS, 32)
        # Like the server, keep only a hash of the client's key.
        self._stored_key = self._hash(hmac.digest(stretched, b"Client Key", "sha256"))

    def _hash(self, data: bytes) -> bytes:
        return hashlib.new("sm3" if self._method == "sm3" else "sha256", data).digest()

    def request(self, minor_version: int) -> bytes:
        if self._method == "clear":
            return struct.pack(">i", 3)
        if self._method == "md5":
            return struct.pack(">i", 5) + self._token
        # Older clients get the server's signature in place of the number of iterations.
        last = struct.pack(">i", ITERATIONS) if minor_version > 50 else b"0" * 64
        return struct.pack(">ii", CODES[self._method], 2) + (self._salt + self._token).hex().encode() + last

    def accepts(self, answer: bytes) -> bool:
        if self._method == "md5":
            return answer == b"md5" + hashlib.md5(self._md5.encode() + self._token).hexdigest().encode() + b"\0"
        if len(answer) != 65 or answer != answer.lower() or not answer.endswith(b"\0"):
            return False
        signature = hmac.digest(self._stored_key, self._token, "sha256")
        client_key = bytes(a ^ b for a, b in zip(bytes.fromhex(answer[:-1].decode()), signature, strict=True))
        return self._hash(client_key) == self._stored_key
