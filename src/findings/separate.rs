//! Finds the fewest axis values that tell one set of rows from another. A clause starts as the hull
//! of the wanted rows: on each axis, all the values that they have. It is narrowed until it holds
//! no unwanted row. Then it drops the axes that it does not need, and takes back the values that
//! admit nothing unwanted.

use std::collections::BTreeSet;

use super::scope::Clause;
use super::table::{CaseTable, ColumnFilter, all_admit, clause, present};

/// Describes sets of rows so as to leave the `unwanted` ones out.
#[derive(Clone, Copy)]
pub struct Separator<'t> {
    pub table: &'t CaseTable<'t>,
    pub unwanted: &'t [usize],
    /// Rows to leave out if possible. A clause may hold fewer of them than of the wanted rows.
    pub avoided: &'t [usize],
    /// Axes that a clause names even where it could do without.
    pub named: &'t [&'t str],
}

/// Clauses that hold no unwanted row.
pub struct Cover {
    /// Each with the rows that it was the first to hold.
    pub parts: Vec<(Clause, Vec<usize>)>,
    /// The rows that no clause holds.
    pub rest: Vec<usize>,
}

impl<'t> Separator<'t> {
    pub fn new(table: &'t CaseTable<'t>, unwanted: &'t [usize]) -> Self {
        Self { table, unwanted, avoided: &[], named: &[] }
    }

    /// One clause that holds all of `rows`, and as few others as one clause can.
    pub fn around(&self, rows: &[usize]) -> Clause {
        clause(&self.simplify(self.table.hull(rows)))
    }

    /// One short clause that holds all of `rows` and few avoided ones, if there is one. It may hold
    /// up to `rare` unwanted rows that no condition keeps out. A condition that only keeps out a
    /// few avoided rows says nothing of the fault.
    pub fn in_one_clause(&self, rows: &[usize], rare: usize) -> Option<Clause> {
        let held = |filters: &[ColumnFilter], rows: &[usize]| {
            rows.iter().filter(|&&row| all_admit(filters, row)).count()
        };
        let hull = self.table.hull(rows);
        let exceptions = held(&hull, self.unwanted).min(rare);
        let fits = |filters: &[ColumnFilter]| {
            held(filters, self.unwanted) <= exceptions
                && held(filters, self.avoided) * 2 < rows.len()
        };
        let mut filters = Some(self.simplify(hull)).filter(|it| fits(it))?;
        // The tests and the later axes go first.
        for position in (0..filters.len()).rev() {
            let filter = filters.remove(position);
            if !fits(&filters) {
                filters.insert(position, filter);
            }
        }
        Some(clause(&filters))
    }

    /// As many of `rows` as `most` clauses hold.
    pub fn cover(&self, rows: &[usize], most: usize) -> Cover {
        let mut cover = Cover { parts: Vec::new(), rest: Vec::new() };
        let mut open = rows.to_vec();
        for _ in 0..most {
            if open.is_empty() {
                break;
            }
            let (hull, is_clean) = self.narrow(&open);
            let filters = if is_clean { self.widen(self.simplify(hull), &open) } else { hull };
            let held = open.extract_if(.., |row| all_admit(&filters, *row));
            if is_clean {
                cover.parts.push((clause(&filters), held.collect()));
            } else {
                cover.rest.extend(held);
            }
        }
        cover.rest.extend(open);
        cover
    }

    /// The hull of a large part of `rows`, and whether it is free of unwanted rows. If not, no
    /// condition tells that part from them.
    fn narrow(&self, rows: &[usize]) -> (Vec<ColumnFilter<'t>>, bool) {
        let [mut rows, mut unwanted, mut avoided] =
            [rows, self.unwanted, self.avoided].map(<[usize]>::to_vec);
        loop {
            let hull = self.table.hull(&rows);
            unwanted.retain(|&row| all_admit(&hull, row));
            avoided.retain(|&row| all_admit(&hull, row));
            if unwanted.is_empty() && avoided.len() < rows.len() {
                return (hull, true);
            }
            match self.best_split(&rows, &[&unwanted[..], &avoided].concat()) {
                Some(filter) => rows.retain(|&row| filter.admits(row)),
                None => return (hull, unwanted.is_empty()),
            }
        }
    }

    /// Of the filters that reject some `excluded` row, the one with the largest information gain.
    fn best_split(&self, rows: &[usize], excluded: &[usize]) -> Option<ColumnFilter<'t>> {
        let purity = |good: usize, bad: usize| good as f64 / (good + bad) as f64;
        let before = purity(rows.len(), excluded.len());
        let mut best = (f64::NEG_INFINITY, None);
        for column in &self.table.columns {
            let (good, bad) = (column.counts(rows), column.counts(excluded));
            let mut codes: Vec<_> = present(&good).collect();
            codes.sort_by(|&a, &b| purity(good[b], bad[b]).total_cmp(&purity(good[a], bad[a])));
            let (mut is_admitted, mut kept, mut left) = (vec![false; good.len()], 0, 0);
            let mut best_length = None;
            for (index, &code) in codes.iter().enumerate() {
                for code in column.admitted_by(code) {
                    if !std::mem::replace(&mut is_admitted[code], true) {
                        (kept, left) = (kept + good[code], left + bad[code]);
                    }
                }
                let gain = kept as f64 * (purity(kept, left) / before).ln();
                if left < excluded.len() && gain > best.0 {
                    (best.0, best_length) = (gain, Some(index + 1));
                }
            }
            if let Some(length) = best_length {
                best.1 = Some(column.filter(codes[..length].iter().copied()));
            }
        }
        best.1
    }

    /// The cheapest subset of `filters` that rejects the same unwanted and avoided rows.
    fn simplify(&self, filters: Vec<ColumnFilter<'t>>) -> Vec<ColumnFilter<'t>> {
        let set_of = |member: &dyn Fn(&ColumnFilter) -> bool| -> u64 {
            filters.iter().enumerate().map(|(bit, filter)| u64::from(member(filter)) << bit).sum()
        };
        let others = self.unwanted.iter().chain(self.avoided);
        let rejecting = others.map(|&row| set_of(&|filter| !filter.admits(row)));
        let mut needs = Vec::from_iter(BTreeSet::from_iter(rejecting.filter(|&set| set != 0)));
        needs.sort_by_key(|set| set.count_ones());

        let costs: Vec<_> = filters.iter().map(|filter| filter.condition().cost()).collect();
        let named = set_of(&|filter| self.named.contains(&filter.column.axis));
        let mut search = HittingSet { costs: &costs, best: u64::MAX, best_cost: usize::MAX };
        search.extend(&needs, named, 0, 0);
        let kept = filters.into_iter().enumerate().filter(|(bit, _)| search.best >> bit & 1 != 0);
        kept.map(|(_, filter)| filter).collect()
    }

    /// Admits each further value that brings in some of `rows` and nothing unwanted.
    fn widen(&self, mut filters: Vec<ColumnFilter<'t>>, rows: &[usize]) -> Vec<ColumnFilter<'t>> {
        for index in 0..filters.len() {
            let mut filter = filters.remove(index);
            let column = filter.column;
            let [good, bad, poor] = [rows, self.unwanted, self.avoided]
                .map(|rows| column.counts(rows.iter().filter(|&&row| all_admit(&filters, row))));
            let harmless = present(&good).filter(|&code| {
                let added =
                    |counts: &[usize]| column.admitted_by(code).map(|it| counts[it]).sum::<usize>();
                added(&bad) == 0 && added(&poor) < added(&good)
            });
            harmless.for_each(|code| filter.admit(code));
            filters.insert(index, filter);
        }
        filters
    }
}

/// A branch-and-bound search for the cheapest set of bits that meets each of some sets.
struct HittingSet<'a> {
    costs: &'a [usize],
    best: u64,
    best_cost: usize,
}

impl HittingSet<'_> {
    /// Tries every way to complete `chosen` without the bits in `tried`.
    fn extend(&mut self, needs: &[u64], chosen: u64, mut tried: u64, cost: usize) {
        let Some(unmet) = needs.iter().position(|need| need & chosen == 0) else {
            (self.best, self.best_cost) = (chosen, cost);
            return;
        };
        for (bit, price) in self.costs.iter().enumerate() {
            if (needs[unmet] & !tried) >> bit & 1 != 0 && cost + price < self.best_cost {
                self.extend(&needs[unmet + 1..], chosen | 1 << bit, tried, cost + price);
                tried |= 1 << bit;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::journal::CaseRecord;

    const FLAGS: [&str; 3] = ["none", "copy_host_ptr", "alloc_host_ptr-copy_host_ptr"];

    /// One of 72 cases, of which some lack an axis, and some differ only in their test.
    fn case(number: usize) -> CaseRecord {
        let mut axes =
            json!({"order": (number % 4).to_string(), "mem_flags": FLAGS[number / 4 % 3]});
        if let Some(filter) = ["nearest", "linear"].get(number / 12 % 3) {
            axes["filter"] = json!(filter);
        }
        let record = json!({
            "id": format!("p.t{}.{number}", number / 36), "axes": axes,
            "outcome": "pass", "verdict": "ok", "samples": 1, "seconds": 0,
        });
        serde_json::from_value(record).unwrap()
    }

    proptest! {
        #[test]
        fn a_cover_accounts_for_every_wanted_row_and_holds_no_unwanted_one(
            sides in prop::collection::vec(0..4, 72),
        ) {
            let cases: Vec<_> = (0..sides.len()).map(case).collect();
            let table = CaseTable::new(&Vec::from_iter(&cases));
            let [wanted, unwanted, avoided] =
                [0, 1, 2].map(|side| Vec::from_iter((0..sides.len()).filter(|&row| sides[row] == side)));
            let separator = Separator { avoided: &avoided, ..Separator::new(&table, &unwanted) };
            let Cover { parts, mut rest } = separator.cover(&wanted, 8);
            for (clause, rows) in parts {
                prop_assert!(!rows.is_empty() && rows.iter().all(|&row| clause.holds(&cases[row])));
                prop_assert!(!unwanted.iter().any(|&row| clause.holds(&cases[row])));
                rest.extend(rows);
            }
            rest.sort();
            prop_assert_eq!(rest, wanted);
        }
    }
}
