"""How a backend turns the text of a field into a value. It rounds where the real ones do, without a word."""

import base64
import binascii
import json
import math
import re
import struct
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal

from .tables import INTEGER_BITS, Column

Value = None | int | float | str | bytes | Decimal
_EXACT = Context(prec=100, rounding=ROUND_HALF_UP)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _datetime(text: str, digits: int) -> str:
    _require(re.fullmatch(r"\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d{1,6})?)?", text))
    datetime.fromisoformat(text.replace("0000-", "2000-"))
    return text[: 20 + digits].removesuffix(".")


def _json(text: str, starrocks: bool) -> str:
    is_string = starrocks and text.lstrip()[:1] not in ("{", "[", '"')
    return json.dumps(text if is_string else json.loads(text), ensure_ascii=False)


def _binary(text: str, reads_base64: bool) -> bytes:
    if not reads_base64:
        return bytes.fromhex(text)
    try:
        return base64.b64decode(text, validate=True)
    except binascii.Error:
        return text.encode()


def convert(text: str, column: Column, starrocks: bool, reads_base64: bool) -> Value:
    """Raises ValueError for what strict mode filters."""
    if bits := INTEGER_BITS.get(column.type):
        _require(re.fullmatch(r"-?\d+", text) and -(2 ** (bits - 1)) <= int(text) < 2 ** (bits - 1))
        return int(text)
    match column.type:
        case "boolean":
            _require(text in ("0", "1", "true", "false"))
            return int(text in ("1", "true"))
        case "float" | "double":
            _require(math.isfinite(float(text)))
            return (
                float(text) if column.type == "double" else float(struct.unpack("f", struct.pack("f", float(text)))[0])
            )
        case "decimal":
            _require(re.fullmatch(r"-?\d+(\.\d+)?", text))
            number = _EXACT.quantize(Decimal(text), Decimal(1).scaleb(-column.scale))
            _require(number.copy_abs() < 10 ** ((column.size or 0) - column.scale))
            return number
        case "date":
            return _datetime(text, 0)[:10]
        case "datetime":
            return _datetime(text, 6 if starrocks else column.size or 0)
        case "json":
            return _json(text, starrocks)
        case "array":
            _require(isinstance(json.loads(text), list))
            return json.dumps(json.loads(text), separators=(",", ":"))
    value = _binary(text, reads_base64) if column.type == "varbinary" else text.encode()
    _require(len(value) <= (column.size or 1 << 20))
    return value if column.type == "varbinary" else text
