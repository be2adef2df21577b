//! A ledger whose file was damaged, anywhere.

use projections::usage::history::By;
use token_harness::ledger::Ledger;
use token_harness::sample::history::{Spec, write};

use crate::support::Home;

/// A report is right, or `log verify` fails; and what the errors say to run mends it.
#[test]
fn damage_anywhere_is_harmless_or_leads_to_a_recovery() {
    let sound = Home::new();
    let spec = Spec { bytes: 100_000, filler: 0.1, days: 3, ..Spec::default() };
    write(sound.root(), &spec).unwrap();
    let expected = serde_json::json!(sound.history(By::Day).rows);
    let bytes = std::fs::read(Ledger::path_for(&sound.host())).unwrap();
    let used: Vec<_> = (0..bytes.len()).filter(|at| bytes[*at] != 0).collect();
    let cases = std::env::var("DAMAGE_CASES").map_or(24, |cases| cases.parse().unwrap());

    for seed in 0..cases {
        let (home, mut rng, mut bytes) =
            (Home::new(), fastrand::Rng::with_seed(seed), bytes.clone());
        let at = rng.choice(&used).copied().unwrap();
        match seed % 8 {
            0 => bytes.truncate(at),
            1 => bytes[at / 4096 * 4096..][..4096].fill(0),
            2 => rng.fill(&mut bytes[at / 512 * 512..][..512]),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
        write(home.root(), &spec).unwrap();
        home.write("state/ledger.db", bytes);

        let mut trail = Vec::new();
        loop {
            let report = home.th("history");
            if report["data"]["rows"] == expected {
                break;
            }
            assert!(trail.len() < 3, "seed {seed}, byte {at}: {trail:#?}");
            let said = report["diagnostics"].to_string();
            let rebuilt = said.contains("log rebuild") && home.th("log rebuild")["exitCode"] == 0;
            if !rebuilt && home.th("log verify")["exitCode"] == 3 {
                home.ok("log recover --yes");
            }
            trail.push(said);
        }
    }
}
