//! A bundle's reports as one HTML page that needs no script and no network.

use askama::Template;
use projections::evidence::Reports;
use projections::usage::history::{Figures, History};

use super::Bundle;
use super::verify::Contents;
use crate::wording::format::{NOT_MEASURED, number, percent, period, price};
use crate::wording::live;
use crate::wording::paired::{
    EFFECTS_NOTE, campaign_fields, campaign_title, effect_fields, effect_title,
};

pub const PROVES: &str = "the reports follow from these events under the stated prices and limits, no event that they \
    depend on was left out of the chain, and the holder of this key signed all of it";
pub const DOES_NOT_PROVE: &str = "that the logs were genuine, that the signer did not rebuild the ledger or hold back \
    other ledgers, or who holds the key";

#[derive(Template)]
#[template(path = "bundle.html")]
struct Page<'a> {
    contents: Contents,
    covered: String,
    reports: &'a Reports,
}

impl Page<'_> {
    fn histories(&self) -> [&History; 3] {
        [&self.reports.history, &self.reports.history_by_model, &self.reports.history_by_project]
    }

    /// Each campaign and each effect on whole tasks, as a title and its fields.
    fn paired(&self) -> Vec<(String, Vec<(&str, String)>)> {
        let paired = &self.reports.paired;
        let campaigns = paired.campaigns.iter().map(|it| (campaign_title(it), campaign_fields(it)));
        let effects = paired.effects.iter().map(|it| (effect_title(it), effect_fields(it)));
        let live = self.reports.live.iter().map(|it| (live::title(it), live::fields(it)));
        live.chain(campaigns).chain(effects).collect()
    }

    fn cells(&self, figures: &Figures) -> Vec<String> {
        let counts = [figures.requests].into_iter().chain(figures.tokens.to_array());
        counts.map(number).chain([price(figures)]).collect()
    }

    fn figure<N: Into<i128> + Copy>(&self, value: &N) -> String {
        number(*value)
    }

    fn share(&self, value: &Option<f64>) -> String {
        value.map_or(NOT_MEASURED.to_owned(), percent)
    }
}

pub fn html(bundle: &Bundle) -> String {
    let inputs = &bundle.statement.inputs;
    let covered = format!("{} ({})", period(inputs.period, inputs.timezone), inputs.timezone);
    Page { contents: bundle.contents(), covered, reports: &bundle.statement.reports }.to_string()
}
