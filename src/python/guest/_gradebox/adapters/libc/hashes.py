"""The key derivation that `hashlib` takes from OpenSSL."""

from types import ModuleType


def patch(hashlib: ModuleType) -> None:
    vars(hashlib)["pbkdf2_hmac"] = pbkdf2_hmac


def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    """RFC 8018, section 5.2."""
    import hmac

    keyed = hmac.new(bytes(memoryview(password)), digestmod=hash_name)
    length = keyed.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError(f"{'iteration value' if iterations < 1 else 'key length'} must be greater than 0.")
    key = bytearray()
    while len(key) < length:
        link, block = bytes(memoryview(salt)) + (len(key) // keyed.digest_size + 1).to_bytes(4), 0
        for _ in range(iterations):
            step = keyed.copy()
            step.update(link)
            link = step.digest()
            block ^= int.from_bytes(link)
        key += block.to_bytes(keyed.digest_size)
    return bytes(key[:length])
