"""A model server on loopback that agrees with everything at once, so that a benchmark times only its client.

It prints its port, and serves until it is killed.
"""

import asyncio
import contextlib
import json
import re

_VERDICT = {"reason": "It is right.", "score": 1, "label": "yes", "fact_1": {"reason": "It says so.", "present": True}}
_CHAT = json.dumps({"choices": [{"message": {"content": json.dumps(_VERDICT)}, "finish_reason": "stop"}]}).encode()
_VECTOR = json.dumps([1 / 16] * 256)


def _embeddings(request: bytes) -> bytes:
    entries = (f'{{"index": {index}, "embedding": {_VECTOR}}}' for index in range(len(json.loads(request)["input"])))
    return f'{{"data": [{", ".join(entries)}]}}'.encode()


async def _answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while length := re.search(rb"(?i)content-length: (\d+)", head := await reader.readuntil(b"\r\n\r\n")):
            request = await reader.readexactly(int(length[1]))
            reply = _embeddings(request) if b"/embeddings " in head else _CHAT
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))


async def _serve() -> None:
    server = await asyncio.start_server(_answer, "127.0.0.1", 0, limit=1 << 22)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve())
