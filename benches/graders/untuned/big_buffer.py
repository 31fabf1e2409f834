def grade(sample, item):
    block = bytearray(32 << 20)
    block[::4096] = b"x" * 8192
    return block[0] / 255
