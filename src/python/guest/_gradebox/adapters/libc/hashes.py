"""What `hashlib` takes from OpenSSL: key derivation, and other spellings of the algorithms' names."""

from types import ModuleType
from typing import Any

_BITS = (224, 256, 384, 512)
_SPELLINGS = {
    **{f"sha{family}-{bits}": f"sha{bits}" for family in ("", "2") for bits in _BITS},
    **{f"sha3-{bits}": f"sha3_{bits}" for bits in _BITS},
    **{f"shake{dash}{bits}": f"shake_{bits}" for dash in ("", "-") for bits in (128, 256)},
    **{"sha-1": "sha1", "blake2b512": "blake2b", "blake2s256": "blake2s"},
}


def patch(hashlib: ModuleType) -> None:
    native = hashlib.new

    def new(name: str, *arguments: Any, **options: Any) -> Any:
        known = _SPELLINGS.get(name.lower(), name.lower()) if isinstance(name, str) else name
        return native(known, *arguments, **options)

    vars(hashlib).update(new=new, pbkdf2_hmac=pbkdf2_hmac)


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
