"""A clock that leaps ahead deletes no run until it has stayed there for a day."""

from types import SimpleNamespace

from studio.runtime import retention

DAY = 86_400.0


def test_a_leap_is_believed_after_a_day_and_forgotten_if_it_is_taken_back(home, monkeypatch):
    def believed(day):
        monkeypatch.setattr(retention, "time", SimpleNamespace(time=lambda: day * DAY))
        return retention._believed_time(home) / DAY

    assert [*map(believed, (10, 12, 400, 400.5, 13))] == [10, 12, 12, 12, 13]
    assert [*map(believed, (400, 401, 800))] == [13, 401, 401]
