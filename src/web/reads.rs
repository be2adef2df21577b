//! The routes that only read. Each reports on what the ledger holds now.

use std::path::PathBuf;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use chrono_tz::Tz;
use projections::ids::{Harness, Origin, Provider, Seq, SessionId};
use projections::insights::Insights;
use projections::paired::Candidate;
use projections::period::Period;
use projections::savings;
use projections::setup::History;
use projections::stack::StackView;
use projections::usage::Filter;
use projections::usage::history::By;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::about::About;
use super::captures::benchmark_id;
use super::changes::ChangeReport;
use super::refresh::Activity;
use super::reply::{Asked, answer, respond};
use super::writes::Previewed;
use super::{App, Shared};
use crate::advice::optimize::Optimized;
use crate::books::Books;
use crate::dashboard::{self, Dashboard};
use crate::error::{Diagnostic, Error, Result};
use crate::host::Host;
use crate::ledger::listing::{Listing, Search, Shown};
use crate::ledger::verify::Verification;
use crate::ledger::{Ledger, NameKind, Scope};
use crate::paired::cards::{self, Cards};
use crate::paired::report::{CampaignReport, Captured, Matrix, Only, campaign, matrix};
use crate::report;
use crate::report::history::HistoryReport;
use crate::report::savings::SavingsReport;
use crate::stack::{self, OwnedItem};
use crate::work::overview::{Overview, overview};
use crate::work::tasks::view::{self, TaskView};
use crate::{bundle, insights, work};

/// The events of one page of the ledger.
const PAGE: u32 = 50;

/// The `data` of each route under `/api`. The scripts are type-checked against its schema.
#[derive(JsonSchema)]
pub struct Api {
    pub about: About,
    pub activity: Activity,
    pub refresh: Activity,
    pub dashboard: Dashboard,
    pub setup: Setup,
    pub history: HistoryReport,
    pub savings: SavingsReport,
    pub insights: Insights,
    pub candidates: Cards,
    pub matrix: Matrix,
    pub campaign: CampaignReport,
    pub log: Listing,
    pub event: Shown,
    pub chain: Option<Verification>,
    pub work: Option<Overview>,
    pub task: TaskView,
    pub preview: Previewed,
    pub apply: ChangeReport,
    pub verify: StackView,
    pub capture: Captured,
    /// Beside the `data` of any route.
    pub diagnostics: Vec<Diagnostic>,
}

type Read<T> = fn(&App, &Host, Params) -> Result<T>;

pub(super) fn routes() -> Router<Arc<App>> {
    fn read<T: Serialize + 'static>(report: Read<T>) -> axum::routing::MethodRouter<Arc<App>> {
        get(move |State(app): Shared, Asked(params)| {
            answer(app, move |app, host| report(app, host, params))
        })
    }
    Router::new()
        .route("/about", read(|app, host, _| Ok(About::of(host, app.read_only))))
        .route("/activity", read(|app, _, _| Ok(app.refresher.activity())))
        .route("/refresh", read(refresh))
        .route("/dashboard", read(|app, host, _| dashboard::report(host, advice(app).as_ref())))
        .route("/setup", read(setup))
        .route("/history", read(history))
        .route("/savings", read(savings))
        .route("/insights", read(insights))
        .route("/candidates", read(|_, host, _| cards::last_cards(host, None)))
        .route("/matrix", read(all_pairs))
        .route("/campaign", read(one_campaign))
        .route("/log", read(log))
        .route("/event", read(event))
        .route("/chain", read(|app, _, _| Ok(app.refresher.findings().chain.clone())))
        .route("/work", read(|_, host, _| overview(host)))
        .route("/task", read(task))
        .route("/bundle", get(bundle))
}

/// The flags of the matching commands, by the same names.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params {
    since: Option<String>,
    until: Option<String>,
    harness: Option<Harness>,
    provider: Option<Provider>,
    candidate: Option<Candidate>,
    project: Option<PathBuf>,
    session: Option<SessionId>,
    #[serde(default)]
    by: By,
    #[serde(default)]
    explain: bool,
    /// Kinds of event, with commas between them.
    kind: Option<String>,
    text: Option<String>,
    machine: Option<Origin>,
    before: Option<Seq>,
    seq: Option<Seq>,
    /// A task, a campaign or a pair.
    id: Option<String>,
}

impl Params {
    fn period(&self, host: &Host) -> Result<(Period, Tz)> {
        let moment = |text: &Option<String>| {
            let moment = text.as_deref().map(str::parse).transpose();
            moment.map_err(|cause| Error::usage("bad-period", format!("Bad period: {cause}.")))
        };
        report::period::between(host, moment(&self.since)?, moment(&self.until)?, None)
    }

    fn filter(&self, books: &Books) -> Result<Filter> {
        Ok(Filter {
            period: self.period(books.host())?.0,
            harness: self.harness,
            project: self.project.as_deref().map(|dir| books.project_id(dir)).transpose()?,
            session: self.session.clone(),
        })
    }
}

fn refresh(app: &App, host: &Host, _: Params) -> Result<Activity> {
    app.refresher.start(host);
    Ok(app.refresher.activity())
}

fn advice(app: &App) -> Option<Optimized> {
    app.refresher.findings().advice.clone()
}

#[derive(Serialize, JsonSchema)]
pub struct Setup {
    /// Null before the first check.
    stack: Option<StackView>,
    owned: Vec<OwnedItem>,
    /// The title of the change that an undo would take back.
    undo: Option<String>,
    /// Null until the first refresh has ended.
    advice: Option<Optimized>,
}

fn setup(app: &App, host: &Host, _: Params) -> Result<Setup> {
    let ledger = Ledger::open(host)?;
    Ok(Setup {
        stack: stack::last_view(&ledger)?,
        owned: stack::owned_items(&ledger)?,
        undo: History::read(&ledger)?.next_to_undo().first().map(|it| it.intent.title.clone()),
        advice: advice(app),
    })
}

fn history(_: &App, host: &Host, params: Params) -> Result<HistoryReport> {
    let books = Books::open(host)?;
    let request = report::history::Request {
        by: params.by,
        filter: params.filter(&books)?,
        zone: host.timezone(),
        scope: Scope::default(),
        explain: params.explain,
    };
    report::history::report(&books, request)
}

fn savings(_: &App, host: &Host, params: Params) -> Result<SavingsReport> {
    let books = Books::open(host)?;
    let Filter { period, harness, project, .. } = params.filter(&books)?;
    let Params { provider, explain, .. } = params;
    let query = savings::Query { period, provider, harness, project, ..Default::default() };
    let request = report::savings::Request { query, explain, ..Default::default() };
    report::savings::report(&books, &request)
}

fn insights(_: &App, host: &Host, params: Params) -> Result<Insights> {
    let books = Books::open(host)?;
    insights::report(&books, &params.filter(&books)?)
}

fn all_pairs(_: &App, host: &Host, params: Params) -> Result<Matrix> {
    matrix(host, Only { harness: params.harness, candidate: params.candidate, task: None })
}

fn one_campaign(_: &App, host: &Host, params: Params) -> Result<CampaignReport> {
    let id = benchmark_id(params.id.as_deref().unwrap_or_default())?;
    campaign(host, &id, params.candidate, params.harness)
}

fn log(_: &App, host: &Host, params: Params) -> Result<Listing> {
    let ledger = Ledger::open(host)?;
    // Events name a campaign or a pair only by its salted id.
    let benchmark = params.id.as_ref().map(|id| ledger.salted(NameKind::Label, id).to_string());
    let search = Search {
        period: params.period(host)?.0,
        kinds: params.kind.iter().flat_map(|it| it.split(',')).map(str::to_owned).collect(),
        text: params.text.or(benchmark),
        subject: None,
        origin: params.machine,
        before: params.before,
        limit: PAGE,
    };
    ledger.search(&search)
}

fn event(_: &App, host: &Host, params: Params) -> Result<Shown> {
    let ledger = Ledger::open(host)?;
    ledger.show(params.machine.as_ref().unwrap_or(ledger.origin()), params.seq.unwrap_or_default())
}

fn task(_: &App, host: &Host, params: Params) -> Result<TaskView> {
    view::show(&work::Workspace::open(host)?, params.id.as_deref())
}

async fn bundle(State(app): Shared, Asked(params): Asked<Params>) -> Response {
    respond(app, move |_, host| {
        let ((period, zone), Params { harness, provider, .. }) = (params.period(host)?, params);
        let request = bundle::export::Request {
            period,
            zone,
            harness,
            provider,
            benchmark: None,
            include_names: false,
        };
        let mut bytes = Vec::new();
        bundle::export::build(&Books::open(host)?, &request)?.write(&mut bytes)?;
        Ok(([(CONTENT_TYPE, "application/json")], bytes).into_response())
    })
    .await
}
