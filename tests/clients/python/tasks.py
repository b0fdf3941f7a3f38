import time

from celery import Celery
from scenario import URL

app = Celery("tasks", broker=f"{URL}/3", backend=f"{URL}/4")


@app.task
def add(a, b):
    return a + b


@app.task
def total(numbers):
    return sum(numbers)


@app.task
def clock():
    return time.time()
