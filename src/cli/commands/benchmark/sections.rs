//! The sections on campaigns that several commands print.

use projections::paired::campaign::CampaignView;
use projections::paired::claims::Effect;

use crate::cli::screen::{Column, Screen, Tone};
use crate::paired::Guide;
use crate::wording::format::NOT_MEASURED;
use crate::wording::paired::{
    EFFECTS_NOTE, campaign_fields, campaign_title, effect_fields, effect_title, interval,
};

pub fn campaign(screen: &mut Screen, campaign: &CampaignView) {
    screen.heading(campaign_title(campaign));
    screen.fields(campaign_fields(campaign));
}

/// Campaigns in one line each.
pub fn campaigns(screen: &mut Screen, campaigns: &[CampaignView]) {
    if campaigns.is_empty() {
        return;
    }
    let row = |it: &CampaignView| {
        vec![
            it.benchmark_id.clone(),
            format!("{}, {}", it.candidate, it.harness),
            format!("{}/{}", it.finished_pairs, it.planned_pairs),
            if it.next.is_some() { "running".to_owned() } else { it.assessment.signal.to_string() },
            it.assessment.saving.map_or(NOT_MEASURED.to_owned(), interval),
        ]
    };
    let columns = [
        Column::Text("Campaign"),
        Column::Text("Of"),
        Column::Figure("Pairs"),
        Column::Text("Signal"),
        Column::Fixed("Saving (95%)"),
    ];
    screen.blank();
    screen.table(&columns, campaigns.iter().map(row));
}

pub fn effects(screen: &mut Screen, effects: &[Effect]) {
    let is_one_machine = effects.iter().all(|it| it.machine == effects[0].machine);
    for effect in effects {
        let machine =
            if is_one_machine { String::new() } else { format!(", machine {}", effect.machine) };
        screen.heading(format!("{}{machine}", effect_title(effect)));
        screen.fields(effect_fields(effect));
    }
    if !effects.is_empty() {
        screen.note(format!("  {EFFECTS_NOTE}"));
    }
}

pub fn guide(screen: &mut Screen, guide: Option<&Guide>) {
    let Some(guide) = guide else { return };
    screen.line(&guide.advice);
    guide.commands.iter().for_each(|command| screen.verbatim(Tone::Plain, format!("  {command}")));
}
