//! `insights`: imports what happened in each conversation, then reports where the tokens went.

use projections::insights::{Insights, ToolFold, insights};
use projections::usage::{Filter, Usage};

use crate::books::Books;
use crate::error::Result;

/// Reports on what this machine's ledger holds; the caller imports first.
pub fn report(books: &Books, filter: &Filter) -> Result<Insights> {
    let view = books.ledger.local_view();
    view.read(&[&books.prices.fold(), &ToolFold], || {
        Ok(insights(&view, &Usage::of(&view, &books.prices)?, &books.prices, filter)?)
    })
}
