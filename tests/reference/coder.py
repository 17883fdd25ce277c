"""The arithmetic decoder of docs/format-exact.md, in plain Python."""


class Decoder:
    def __init__(self, payload):
        self.payload, self.position = bytes(payload), 0
        self.range = 2**64 - 1
        self.code = self.read(8)

    def read(self, count):
        chunk = self.payload[self.position : self.position + count]
        self.position += count
        return int.from_bytes(chunk.ljust(count, b"\0"), "big")

    def decode(self, probability):
        """The next bit. `probability` is that of a 1, in units of 2^-32."""
        assert 0 < probability < 2**32
        split = self.range * probability >> 32
        bit = int(self.code < split)
        if bit:
            self.range = split
        else:
            self.code -= split
            self.range -= split
        self.slide()
        return bit

    def point(self, n):
        """This and the next two are from docs/format-arrays.md."""
        self.unit = self.range >> n
        return min(self.code // self.unit, 2**n - 1)

    def take(self, first, count):
        self.code, self.range = self.code - self.unit * first, self.unit * count
        self.slide()

    def plain(self, n):
        x = 0
        while k := min(n, 16):
            y = self.point(k)
            self.take(y, 1)
            x, n = x << k | y, n - k
        return x

    def slide(self):
        if self.range < 2**32:
            self.code = (self.code << 32 | self.read(4)) % 2**64
            self.range <<= 32
