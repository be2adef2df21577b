//! `insights`: imports what happened in each conversation, then reports where the tokens went.

use projections::insights::{Insights, MEMO_VERSION, ToolFold, insights};
use projections::usage::{Filter, Usage};

use crate::books::Books;
use crate::error::Result;

/// Reports on what this machine's ledger holds; the caller imports first.
pub fn report(books: &Books, filter: &Filter) -> Result<Insights> {
    let Books { ledger, prices, .. } = books;
    let name = format!("insights {}", filter.project.as_ref().map_or("", |id| id.as_str()));
    let rules = format!("{} {MEMO_VERSION}", env!("CARGO_PKG_VERSION"));
    let (view, mut memos) = (ledger.local_view(), ledger.memo(&name, &rules).unwrap_or_default());
    let report = view.read(&[&prices.fold(), &ToolFold], || {
        Ok(insights(&view, &Usage::of(&view, prices)?, prices, filter, &mut memos)?)
    })?;
    if memos.changed {
        ledger.keep_memo(&name, &rules, &memos);
    }
    Ok(report)
}
