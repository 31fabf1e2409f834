"""unittest, in which many data sets write their tests."""

import unittest
from unittest import mock


class _Case(unittest.TestCase):
    def test_it(self) -> None:
        with self.assertRaises(ValueError), self.subTest():
            int("x")
        self.assertEqual([mock.Mock(return_value=1)()], [1])


def exercise() -> None:
    unittest.defaultTestLoader.loadTestsFromTestCase(_Case).run(unittest.TestResult())
