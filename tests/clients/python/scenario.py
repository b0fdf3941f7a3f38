import os
import time

URL = f"redis://127.0.0.1:{os.environ['STORE_PORT']}"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
