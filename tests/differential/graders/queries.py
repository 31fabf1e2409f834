"""Runs a model's SQL with a timeout. An output is the way, a colon and the query."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

LIMIT = 0.3
COUNT = "with recursive r(n) as (select 1 union all select n + 1 from r {}) select count(*) from r"
OUTPUTS = [
    f"{way}:{COUNT.format(end)}" for way in ("timer", "thread", "pool") for end in ("where n < 20000", "where n > 0")
]


def run(query):
    return sqlite3.connect(":memory:").execute(query).fetchone()[0]


def timer(query):
    connection = sqlite3.connect(":memory:")
    threading.Timer(LIMIT, connection.interrupt).start()
    return connection.execute(query).fetchone()[0]


def thread(query):
    class Worker(threading.Thread):
        found = -1

        def run(self):
            self.found = run(query)

    worker = Worker(daemon=True)
    worker.start()
    worker.join(LIMIT)
    return worker.found - worker.is_alive()


def pool(query):
    return ThreadPoolExecutor().submit(run, query).result(LIMIT)


def grade(sample, item):
    way, query = sample["output_text"].split(":", 1)
    try:
        return globals()[way](query)
    except (TimeoutError, sqlite3.OperationalError) as error:
        return {"score": 0, "reason": type(error).__name__}
