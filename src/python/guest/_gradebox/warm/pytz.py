"""pytz, which checks for the file of every zone before it loads the first."""

import datetime

import pytz

_ZONES = """
    America/Chicago America/Los_Angeles America/New_York Asia/Kolkata Asia/Shanghai Asia/Tokyo Australia/Sydney
    Europe/Berlin Europe/London Europe/Paris US/Central US/Eastern US/Pacific
"""


def exercise() -> None:
    len(pytz.all_timezones_set), len(pytz.common_timezones_set)
    for zone in map(pytz.timezone, _ZONES.split()):
        zone.normalize(zone.localize(datetime.datetime(2024, 3, 5, 10))).astimezone(pytz.utc).isoformat()
