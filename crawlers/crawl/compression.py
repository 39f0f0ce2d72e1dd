"""Unpacking a reply, with a limit on its size and a check that it is whole."""

import zlib

GZIP_MARK = b"\x1f\x8b"

_WITH_A_HEADER = 32 + zlib.MAX_WBITS
_WITH_NO_HEADER = -zlib.MAX_WBITS


class BrokenStream(Exception):
    """Compressed content is cut short or damaged."""


def unpacked(packed: bytes, limit: int) -> bytes:
    """The content of gzip or deflate data, or its first `limit` + 1 bytes.

    urllib3 would do this too, but it takes a stream that is cut short for a whole one.
    """
    # Some servers leave out deflate's header, whose two bytes are a multiple of 31 (RFC 1950).
    has_header = packed.startswith(GZIP_MARK) or int.from_bytes(packed[:2]) % 31 == 0
    content = bytearray()
    while packed:
        stream = zlib.decompressobj(_WITH_A_HEADER if has_header else _WITH_NO_HEADER)
        try:
            content += stream.decompress(packed, limit + 1 - len(content))
        except zlib.error:
            raise BrokenStream from None
        if len(content) > limit:
            break
        if not stream.eof:
            raise BrokenStream
        # Another gzip member may follow. Anything else is a server's stray output.
        packed = stream.unused_data if stream.unused_data.startswith(GZIP_MARK) else b""
    return bytes(content)
