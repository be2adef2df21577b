//! `digest` on a very long log, and `files` in a large repository.

use std::io::Write;
use std::process::Command;

use crate::bench::{Bench, Home, row, time};

pub fn digest(bench: &Bench) {
    let passes = (0..20_000).map(|n| format!("test checkout::totals::case_{n:05} rounds ... ok\n"));
    let block = passes.collect::<String>() + "test checkout::tax ... FAILED\n";
    for (bytes, size) in [(100_000_000, "100 MB"), (1_000_000_000, "1 GB")] {
        let home = bench.home("digest", |_| {});
        let path = home.0.join("project/test.log");
        let mut log = std::fs::File::create(&path).unwrap();
        (0..bytes / block.len()).for_each(|_| log.write_all(block.as_bytes()).unwrap());
        row(&format!("`digest`, {size}"), time(3, || home.ours(&["digest", "test.log"])), None);
        std::fs::remove_file(path).unwrap();
    }
}

pub fn files(bench: &Bench) {
    for (count, size) in [(50_000, "50,000"), (500_000, "500,000")] {
        if count == 50_000 || bench.large {
            let home = bench.home(&format!("files-{count}"), |home| fill(home, count));
            row(
                &format!("`files --json`, {size} files"),
                time(7, || home.ours(&["files", "--json"])),
                None,
            );
        }
    }
}

/// A committed repository in which twenty files have changed.
fn fill(home: &Home, count: usize) {
    let project = home.0.join("project");
    let path = |number: usize| project.join(format!("src/part{}/file{number}.ts", number / 100));
    for number in 0..count {
        std::fs::create_dir_all(path(number).parent().unwrap()).unwrap();
        std::fs::write(path(number), format!("export const value = {};\n", number % 100)).unwrap();
    }
    commit_all(&project);
    (0..20).for_each(|number| std::fs::write(path(number * 7), "changed\n").unwrap());
}

/// Makes a directory a repository on `main`, with one commit.
pub fn commit_all(dir: &std::path::Path) {
    for line in ["init -q -b main", "add -A", "commit -q -m Files"] {
        let mut git = Command::new("git");
        git.args("-c user.name=Bench -c user.email=bench@example.com -c gc.auto=0".split(' '));
        assert!(git.args(line.split(' ')).current_dir(dir).status().unwrap().success());
    }
}
