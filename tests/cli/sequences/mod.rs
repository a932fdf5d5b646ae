//! Sequences of commands, and `cltest hunt`.

mod hunt;
mod legality;
mod results;
mod rules;

use crate::running::workspace::Workspace;

/// A plan with one sequence of RGBA images, whose other `keys` stand between semicolons.
fn sequence(keys: &str) -> Workspace {
    let keys = keys.replace("; ", "\n");
    Workspace::new(&format!(
        "[test.t]\nop = 'sequence'\norder = 'rgba'\ntype = 'unorm_int8'\n{keys}\n"
    ))
}
