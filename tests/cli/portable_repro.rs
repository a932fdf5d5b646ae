//! `repro.c` on Windows: MinGW builds it, and it runs on Intel's Windows runtime under wine.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finish, cltest_on, cltest_with_fault, with_driver};

/// Makes `clCreateImage` end as the variable `ENDING` says.
const MOCK: &str = r#"
#include <stdlib.h>
__declspec(dllimport) void Sleep(unsigned long);
void *__real_clCreateImage(void *, long long, void *, void *, void *, int *);
void *__wrap_clCreateImage(void *a, long long b, void *c, void *d, void *e, int *status)
{
    switch (getenv("ENDING") ? *getenv("ENDING") : 0) {
    case 'c': *(volatile int *)0 = 0; break;
    case 'e': exit(0);
    case 'h': Sleep(-1);
    }
    return __real_clCreateImage(a, b, c, d, e, status);
}
"#;

/// All that a reproducer may take from the C library. MSVC has each, under this name.
const C_LIBRARY: &str = "atoi calloc exit getenv iscntrl memcmp memcpy memset printf putchar puts \
                         setvbuf strcmp strlen strspn strstr strtok tolower";

/// A folder with `repro.c` and `repro.exe`.
struct Program(TempDir);

impl Program {
    /// Of the one case of a test, whose keys stand between semicolons.
    fn new(mut cltest: Command, keys: &str) -> Self {
        let program = Self(TempDir::new().unwrap());
        let plan = format!("[test.t]; order = 'rgba'; type = 'signed_int16'; {keys}");
        fs::write(program.0.path().join("p.toml"), plan.replace("; ", "\n")).unwrap();
        fs::write(program.0.path().join("mock.c"), MOCK).unwrap();
        let shrink = "shrink p.toml --time-limit 1e-9 --out .";
        cltest.current_dir(&program.0).args(shrink.split(' ')).exits(0);

        // Only OpenCL's headers may come from this machine.
        std::os::unix::fs::symlink("/usr/include/CL", program.0.path().join("CL")).unwrap();
        // Without built-ins and MinGW's own `printf`, the object names what the source calls.
        program.shell(
            "x86_64-w64-mingw32-gcc -I. -std=c11 -pedantic -Wall -Wextra -Wvla -Werror \
             -Wno-overlength-strings -fno-builtin -D__USE_MINGW_ANSI_STDIO=0 -Wno-format -c repro.c \
             && x86_64-w64-mingw32-gcc repro.o mock.c -Wl,--wrap=clCreateImage \
             \"$WINEPREFIX\"/drive_c/windows/system32/OpenCL.dll -o repro.exe",
        );
        let called = program.shell("x86_64-w64-mingw32-nm --undefined-only --just-symbols repro.o");
        for name in called.lines().map(|name| name.trim_start_matches("__imp_")) {
            // OpenCL, Win32, and the compiler's own.
            let is_known = name.starts_with("cl") && name[2..].starts_with(char::is_uppercase)
                || name.starts_with(char::is_uppercase)
                || name.starts_with("__");
            assert!(is_known || C_LIBRARY.split(' ').any(|it| it == name), "{name}");
        }
        program
    }

    fn shell(&self, script: &str) -> String {
        with_driver("intel-windows", "sh").current_dir(&self.0).args(["-c", script]).exits(0).stdout
    }

    fn source(&self) -> String {
        fs::read_to_string(self.0.path().join("repro.c")).unwrap()
    }

    fn wine(&self) -> Command {
        let mut wine = with_driver("intel-windows", "wine");
        wine.current_dir(&self.0).arg("repro.exe");
        wine
    }
}

#[test]
fn a_program_keeps_its_exit_statuses_on_windows() {
    // Intel's runtime has this fault on both systems.
    let keys = "op = 'query'; image = '1d'; size = 4; mem_flags = 'copy_host_ptr'; pitch.row = 3; \
                upload_from = 'file'";
    let own = Program::new(cltest_on("intel"), keys);
    assert!(own.source().contains("require(sizeof(size_t) == 8,"));
    assert!(own.source().contains("= mapped_file("));
    let said = own.wine().exits(1).stdout;
    assert!(said.contains("got      32") && said.contains("expected 56"), "{said}");
    own.wine().arg("no such device").exits(2);

    let keys = "op = 'fill'; size = '4x4'; data = 'plain'; upload_from = 'read_only'";
    let planted = Program::new(cltest_with_fault("intel", "fill_one_row_more"), keys);
    assert!(planted.source().contains("= read_only_copy("));
    planted.wine().exits(0);

    let keys = "op = 'sequence'; size = '4x4'; steps = [\
                { do = 'upload', name = 'sent' }, \
                { do = 'wait', after = 'sent', by = 'callback' }, \
                { do = 'upload', thread = 'new' }, \
                { do = 'record', name = 'r', steps = [{ do = 'fill' }] }, { do = 'replay', of = 'r' }]";
    let crash = Program::new(cltest_with_fault("intel", "crash"), keys);
    for helper in ["await_status(", "(call1)", "load_extension("] {
        assert!(crash.source().contains(helper), "{helper}");
    }
    crash.wine().exits(0);

    let hang = Program::new(cltest_with_fault("intel", "hang"), "op = 'create'; timeout = 1");
    for (program, ending, words) in
        [(&planted, "crash", "a crash"), (&crash, "exit", "a crash"), (&hang, "hang", "a hang")]
    {
        let said = program.wine().env("ENDING", ending).exits(1).stdout;
        assert!(said.contains(words), "{said}");
    }
}
