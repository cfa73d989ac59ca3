"""One module a stage. A stage module defines ``DIMS`` and at least one of ``fit`` and ``apply``.

``fit(lesson, state, settings) -> Arrays``
    Learns from the lesson's views. The result becomes ``state[stage]``, and part of a saved model.
``apply(view, state, settings) -> Arrays``
    Computes maps of one view from what was learned. The result becomes ``view.maps[stage]``. While a
    lesson is taught, ``state`` ends at this stage; when a finished model is applied, it holds the later
    stages too, so ``features`` can leave out what ``select`` did not choose.
``reach(state, settings) -> Reach``
    Optional. How far ``apply`` looks around a pixel, which sets the margin of a tile.
``DIMS``
    The dimension names of every array that ``fit`` or ``apply`` returns; scalars may be left out. Both
    go into one store, where a name stands for one array and a dimension has one length.

With labels, ``assign`` returns ``scores`` (class, cell_y, cell_x; the largest wins) and the scalar
``stride``, cell i covering pixels ``i * stride`` up to ``(i + 1) * stride``. The last stage returns
``labels`` (y, x; uint16 from 1) and, with labels, ``probabilities`` (class, y, x; uint8, 255 = 1).
The report shows ``selected_names`` (best first) and ``score_curve`` from the state of ``select``.
"""
