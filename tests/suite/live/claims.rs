//! Cost, confirmation, and audited results as evidence.

use projections::live::CampaignAudited;
use projections::log::LogExt;
use serde_json::json;
use token_harness::live::demo::solve;
use token_harness::scripted::Usage;

use super::lab::{Lab, assert_absent, refusal};

const CARD: &str = "name = 'mine'\nprovider = 'anthropic'\ncurrency = 'EUR'\nsource = 'a contract'
    checked = 2027-01-01\nassumptions = []
    [[models]]\nmodel = 'claude-sonnet-5-6'\ninput = 3\noutput = 15\ncache_read = 0.3\ncache_write = 4";

#[test]
fn money_comes_only_from_a_card_that_fits() {
    let usage = Usage { input: 1000, cache_read: 10_000, cache_write: 500, output: 100 };
    let lab = Lab::answering(move |request| solve(request).usage(usage));
    lab.run("--tasks logs --reps 1");
    let cost = |card: &str| {
        lab.home.write("project/card.toml", card);
        lab.live("cost campaign --rate-card card.toml")
    };
    // Three requests of 3,000 + 3,000 + 2,000 + 1,500 millionths.
    assert_eq!(cost(CARD)["data"]["arms"][0]["cost"], 0.0285);
    assert!(lab.path("cost-scenario.json").exists());
    assert_eq!(cost(&CARD.replace("anthropic", " ANTHROPIC"))["data"]["arms"][0]["cost"], 0.0285);
    for (from, to) in [("5-6", "5-5"), ("cache_write = 4", ""), ("anthropic", "openai")] {
        assert_eq!(refusal(&cost(&CARD.replace(from, to))), "2 rate-card-unfit", "{from}");
    }
    assert_eq!(refusal(&lab.live("cost campaign --rate-card nope")), "2 unknown-rate-card");
}

#[test]
fn a_frozen_protocol_confirms_a_gain_on_fresh_seeds() {
    let lab = Lab::new();
    lab.run("--tasks logs --arms demo-trim,demo-advice");
    assert_eq!(refusal(&lab.live("freeze --from campaign")), "2 usage");
    assert_eq!(
        refusal(&lab.live("freeze --from campaign --arm demo-advice")),
        "3 nothing-to-confirm"
    );
    let frozen = lab.live("freeze --from campaign --arm demo-trim --out protocol.json");
    assert_eq!([&frozen["data"]["pairs"], &frozen["data"]["design"]["seedOffset"]], [12, 3]);

    let text = std::fs::read_to_string(lab.home.path("project/protocol.json")).unwrap();
    lab.home.write("project/eased.json", text.replace("0.95", "0.99"));
    assert_eq!(refusal(&lab.live("run --protocol eased.json --yes")), "5 protocol-altered");
    for drift in ["--model other", "--reps 2", "--arms demo-advice"] {
        assert_eq!(
            refusal(&lab.live(&format!("run --protocol protocol.json --yes {drift}"))),
            "5 drift"
        );
    }
    let stopped = lab.live("run --protocol protocol.json --yes --max-tokens 20000");
    assert_eq!(stopped["data"]["audit"]["claim"]["outcome"], "invalid");
    let claim = &lab.live("run --protocol protocol.json --yes --out confirmation")["data"]["audit"]
        ["claim"];
    assert_eq!(
        [&claim["outcome"], &claim["otherAttempts"][0]["outcome"]],
        ["confirmed", "invalid"]
    );
    assert_eq!(refusal(&lab.live("freeze --from confirmation")), "3 not-a-screen");

    lab.run("--tasks logs --reps 1 --seed-offset 5");
    assert_eq!(refusal(&lab.live("run --protocol protocol.json --yes")), "5 seeds-used");
}

/// No test has a provider, so a synthetic audit is appended again as a real one.
#[test]
fn audited_pairs_are_evidence_of_their_own_class() {
    let lab = Lab::new().with_arms("[arms.secret-project]\nincludes = ['demo-trim']");
    lab.run("--tasks logs --arms secret-project");
    let (home, ledger) = (&lab.home, lab.home.ledger());
    assert_eq!(home.data(&["benchmark-matrix"])["live"], json!([]));
    let audited = ledger.all::<CampaignAudited>().unwrap().remove(0).body;
    ledger.append(&CampaignAudited { synthetic: false, ..audited }).unwrap();

    let savings = home.data(&["savings"]);
    let arm = &savings["live"][0]["arms"][1];
    assert_eq!(
        [&savings["live"][0]["class"], &arm["name"]],
        ["end-to-end-billed", "secret-project"]
    );
    assert!(arm["pairs"][1]["difference"]["total"].as_f64().unwrap() < -9000.0);
    assert_eq!(savings["providers"], json!([]));
    assert_eq!(home.data(&["benchmark-matrix"])["live"], savings["live"]);
    assert_eq!(home.data(&["savings", "--harness", "codex"])["live"], json!([]));

    std::fs::create_dir(home.path("project/shared")).unwrap();
    home.data(&["bundle", "export", "--out", "shared/bundle.json"]);
    home.data(&["bundle", "verify", "shared/bundle.json"]);
    for command in
        [&["savings"][..], &["benchmark-matrix"], &["bundle", "show", "shared/bundle.json"]]
    {
        assert!(home.run(command).stdout.contains("fewer tokens a run"), "{command:?}");
    }
    assert!(!home.run(&["bundle", "show", "shared/bundle.json"]).stdout.contains("secret-project"));
    for private in ["secret-project", "service.log"] {
        assert_absent(&home.path("project/shared"), private);
    }
}
