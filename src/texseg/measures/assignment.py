"""The one-to-one matching of truth and output regions with the greatest overlap."""

import numpy as np

from texseg.measures.contingency import Contingency

WORTHWHILE_SHARE = 0.1  # a pass that settles less of the table than this hands the rest to the solver


def _leaders(group: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For cells in descending order: which comes first in its group, and its group's second count."""
    _, first, member = np.unique(group, return_index=True, return_inverse=True)
    leads = np.zeros(len(group), bool)
    leads[first] = True
    second = np.zeros(len(first))
    np.maximum.at(second, member[~leads], count[~leads])
    return leads, second[member]


def _solve(row: np.ndarray, column: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Which cells are matched. The time grows with rows times columns, so the fewer are the rows."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # Regions are numbered by their first cell, so that ids do not decide among equally good matchings.
    found = (np.unique(own, return_index=True, return_inverse=True) for own in (row, column))
    row, column = sorted((np.argsort(np.argsort(first))[member] for _, first, member in found), key=np.max)
    spare = np.arange(row.max() + 1)  # a column for each row, which stands for no partner
    edges = np.r_[row, spare].astype(np.int32), np.r_[column, column.max() + 1 + spare].astype(np.int32)
    weights = np.r_[count + 1, np.ones(len(spare))]  # a weight of 0 would mean no edge
    _, partner = min_weight_full_bipartite_matching(csr_array((weights, edges)), maximize=True)
    return partner[row] == column


def matched_cells(table: Contingency) -> np.ndarray:
    """The indices of the matched cells.

    A cell that outweighs the runners-up of its row and its column together is in a best matching.
    Taking such cells settles most tables, and leaves little of the others to solve.
    """
    areas = table.truth_areas[table.row], table.output_areas[table.column]
    unsettled, matched = np.lexsort((*areas, -table.count)), []
    while len(unsettled):
        row, column, count = table.row[unsettled], table.column[unsettled], table.count[unsettled]
        (leads_row, row_rival), (leads_column, column_rival) = _leaders(row, count), _leaders(column, count)
        taken = leads_row & leads_column & (count >= row_rival + column_rival)
        settled = np.isin(row, row[taken]) | np.isin(column, column[taken])
        if settled.mean() < WORTHWHILE_SHARE:
            matched.append(unsettled[_solve(row, column, count)])
            break
        matched.append(unsettled[taken])
        unsettled = unsettled[~settled]
    return np.concatenate(matched)
