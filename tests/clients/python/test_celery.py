import os
import signal
import subprocess
import sys
import time
import unittest

from celery import chord
from tasks import add, clock, total


def setUpModule():
    worker = subprocess.Popen(
        [sys.executable, "-B", "-m", "celery", "--quiet", "--app", "tasks", "worker",
         "--concurrency", "2"], start_new_session=True)
    unittest.addModuleCleanup(worker.wait)
    # Asked to stop just after a task, Celery's pool sometimes waits for its own child for ever.
    unittest.addModuleCleanup(os.killpg, worker.pid, signal.SIGKILL)


class Celery(unittest.TestCase):
    def test_a_task_returns_its_result(self):
        self.assertEqual(add.delay(2, 3).get(timeout=60), 5)

    def test_a_countdown_holds_a_task_back(self):
        sent = time.time()
        self.assertGreaterEqual(clock.apply_async(countdown=1).get(timeout=60), sent + 0.9)

    def test_a_chord_gathers_its_parts(self):
        self.assertEqual(chord(add.s(i, i) for i in range(10))(total.s()).get(timeout=60), 90)
