//! The axes of many cases, as columns of small numbers.

use std::collections::{BTreeMap, HashMap};

use super::scope::{Clause, SETS, ScopeCondition, TEST, includes};
use crate::case::test_of;
use crate::journal::CaseRecord;
use crate::plan::PlanAxis;

/// The code of a case that the axis does not apply to. No condition admits it.
const ABSENT: usize = 0;

/// A row for each case, in the order given.
pub struct CaseTable<'a> {
    pub(super) columns: Vec<Column<'a>>,
}

pub(super) struct Column<'a> {
    pub axis: &'a str,
    /// By code.
    pub values: Vec<&'a str>,
    /// By row.
    codes: Vec<usize>,
}

/// A [`ScopeCondition`] as codes.
pub(super) struct ColumnFilter<'t> {
    pub column: &'t Column<'t>,
    /// By code.
    pub admitted: Vec<bool>,
}

impl<'a> CaseTable<'a> {
    pub fn new(cases: &[&'a CaseRecord]) -> Self {
        let mut columns = BTreeMap::new();
        for (row, case) in cases.iter().enumerate() {
            let axes = case.axes.iter().map(|(axis, value)| (axis.as_str(), value.as_str()));
            for (axis, value) in axes.chain([(TEST, test_of(&case.id))]) {
                let (column, known) = columns.entry(axis).or_insert_with(|| {
                    let codes = vec![ABSENT; cases.len()];
                    (Column { axis, values: vec![""], codes }, HashMap::new())
                });
                column.codes[row] = *known.entry(value).or_insert_with(|| {
                    column.values.push(value);
                    column.values.len() - 1
                });
            }
        }
        let mut columns: Vec<_> = columns.into_values().map(|(column, _)| column).collect();
        // Sort the axes as in case IDs. Clauses print in this order, and it breaks ties.
        columns.sort_by_key(|column| {
            (column.axis == TEST, PlanAxis::ALL.iter().position(|axis| axis.name() == column.axis))
        });
        // `Separator` holds a set of columns as the bits of a `u64`.
        columns.truncate(u64::BITS as usize);
        Self { columns }
    }

    /// The narrowest filters that admit all of `rows`.
    pub(super) fn hull(&self, rows: &[usize]) -> Vec<ColumnFilter<'_>> {
        let filters = self.columns.iter().filter_map(|column| {
            let counts = column.counts(rows);
            (counts[ABSENT] == 0).then(|| column.filter(present(&counts)))
        });
        filters.collect()
    }
}

/// The codes of the values that [`Column::counts`] saw.
pub(super) fn present(counts: &[usize]) -> impl Iterator<Item = usize> {
    (ABSENT + 1..counts.len()).filter(|&code| counts[code] > 0)
}

impl Column<'_> {
    /// How many of `rows` have each code.
    pub fn counts<'r>(&self, rows: impl IntoIterator<Item = &'r usize>) -> Vec<usize> {
        let mut counts = vec![0; self.values.len()];
        rows.into_iter().for_each(|&row| counts[self.codes[row]] += 1);
        counts
    }

    /// The codes that a condition admits if it names `code`.
    pub fn admitted_by(&self, code: usize) -> impl Iterator<Item = usize> {
        let candidates =
            if SETS.contains(&self.axis) { ABSENT + 1..self.values.len() } else { code..code + 1 };
        candidates
            .filter(move |&other| other == code || includes(self.values[other], self.values[code]))
    }

    pub fn filter(&self, codes: impl IntoIterator<Item = usize>) -> ColumnFilter<'_> {
        let mut filter = ColumnFilter { column: self, admitted: vec![false; self.values.len()] };
        codes.into_iter().for_each(|code| filter.admit(code));
        filter
    }
}

impl ColumnFilter<'_> {
    pub fn admit(&mut self, code: usize) {
        self.column.admitted_by(code).for_each(|code| self.admitted[code] = true);
    }

    pub fn admits(&self, row: usize) -> bool {
        self.admitted[self.column.codes[row]]
    }

    fn values(&self, admitted: bool) -> Vec<String> {
        let codes = (ABSENT + 1..self.admitted.len()).filter(|&c| self.admitted[c] == admitted);
        let mut values: Vec<_> = codes.map(|code| self.column.values[code].to_owned()).collect();
        values.sort();
        values
    }

    pub fn condition(&self) -> ScopeCondition {
        let axis = self.column.axis.to_owned();
        ScopeCondition { axis, values: self.values(true), others: self.values(false) }
    }
}

pub(super) fn all_admit(filters: &[ColumnFilter], row: usize) -> bool {
    filters.iter().all(|filter| filter.admits(row))
}

pub(super) fn clause(filters: &[ColumnFilter]) -> Clause {
    Clause(filters.iter().map(ColumnFilter::condition).collect())
}
