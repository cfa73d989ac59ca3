from texseg.pipeline.batches import make_batches
from texseg.pipeline.jobs import Job


def job(unit, rule, inputs=(), part="", seconds=0.5, memory=1e8):
    outputs = [own.output for own in inputs]
    return Job("guided", rule, unit, {}, outputs, "", {}, part=part, seconds=seconds, memory_bytes=memory)


def test_a_hundred_small_images_make_a_handful_of_batches_and_each_stays_together():
    firsts = [job(f"i{index}", "features") for index in range(100)]
    jobs = [own for first in firsts for own in (first, job(first.unit, "export", [first]))]
    batches = make_batches(jobs, 60, 2)
    assert [len(batch.jobs) for batch in batches] == [100, 100]
    assert not any(batch.after for batch in batches)


def test_a_slide_spreads_over_batches_that_wait_for_its_model():
    model = job("slide", "model")
    tiles = [job("slide", "predict", [model], str(index), 10, 2e9) for index in range(48)]
    first, *middle, last = make_batches([model, *tiles, job("slide", "export", tiles)], 60, 2)
    assert len(middle) == 8
    assert all(batch.after == [first.name] for batch in middle)
    assert last.after == sorted(batch.name for batch in middle)
    assert first.megabytes(1) < middle[0].megabytes(1) < middle[0].megabytes(2)
    assert first.minutes(1) < middle[0].minutes(1)
