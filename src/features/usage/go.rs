//! The limits of OpenCode's Go plans.
//!
//! Each model has a monthly limit in dollars, and all models draw on one pool: a request takes its cost over its
//! model's limit. Five hours and a week may each take a share of the month's pool.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::Serialize;

use super::calendar::{DAY_MS, HOUR_MS, days_since_monday, instant};
use super::catalogue::{Catalogue, GO, Money, Plan};
use super::logs::History;
use super::meter::{Answer, Meter, Status};

const FIVE_HOURS_MS: i64 = 5 * HOUR_MS;
const WEEK_MS: i64 = 7 * DAY_MS;
/// A pace is averaged over at least this part of its window, so that one early request foretells nothing.
const LEAST_PACE_SHARE: f64 = 0.05;

#[derive(Serialize)]
pub struct Standing {
    pub name: Plan,
    pub source: Source,
    /// Why this is an estimate.
    pub reason: Option<String>,
    /// Whether the month's first day is only a guess from the oldest request.
    pub month_guessed: bool,
    pub windows: Vec<Window>,
    /// Each model that was used this month or asked about, fullest first.
    pub models: Vec<ModelStanding>,
    /// This month's requests to models with no price, or with a price but no limit. No estimate includes them.
    pub uncounted_requests: usize,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Account,
    Estimate,
}

#[derive(Serialize)]
pub struct Window {
    pub window: &'static str,
    /// `None` while no window is open.
    pub start: Option<Timestamp>,
    pub resets_at: Option<Timestamp>,
    pub percent: f64,
    /// By this machine's logs.
    pub cost: f64,
    /// In dollars, for a single model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limit: Option<f64>,
    pub limited: bool,
    /// When the pace so far reaches the limit, if it does before the reset.
    pub limit_at: Option<Timestamp>,
}

#[derive(Serialize)]
pub struct ModelStanding {
    pub model: String,
    /// Of the month.
    pub limit: f64,
    pub cost: f64,
    pub percent: f64,
    pub windows: Vec<Window>,
}

/// One request on the plan.
struct Draw<'a> {
    time: i64,
    model: &'a str,
    cost: Option<Money>,
    limit: Option<f64>,
}

pub struct Pool<'a> {
    plan: Plan,
    catalogue: &'a Catalogue,
    /// Oldest first.
    draws: Vec<Draw<'a>>,
    now: i64,
}

/// A window's name, share of the month, and time if it is open.
type Frame = (&'static str, f64, Option<Range<i64>>);

impl<'a> Pool<'a> {
    pub fn new(history: &'a History, catalogue: &'a Catalogue, plan: Plan, now: Timestamp) -> Pool<'a> {
        let (mut draws, now) = (Vec::new(), now.as_millisecond());
        for (_, origins, requests) in history.logs().filter(|(_, origins, _)| origins.iter().any(|o| o.provider == GO))
        {
            let prices: Vec<_> = origins.iter().map(|origin| catalogue.price(GO, &origin.model)).collect();
            for request in requests.iter().filter(|request| request.time <= now) {
                let (origin, price) = (&origins[request.origin as usize], prices[request.origin as usize]);
                if origin.provider == GO {
                    let limit = price.and_then(|price| price.model.limits.get(&plan)).map(|limit| limit.0);
                    draws.push(Draw {
                        time: request.time,
                        model: &origin.model,
                        cost: price.map(|p| p.of(request)),
                        limit,
                    });
                }
            }
        }
        draws.sort_by_key(|draw| draw.time);
        Pool { plan, catalogue, draws, now }
    }

    pub fn is_unused(&self) -> bool {
        self.draws.is_empty()
    }

    /// With `only`, the standing lists just that model, used or not.
    pub fn standing(&self, answer: Answer, subscribed: Option<Timestamp>, only: Option<&str>) -> Standing {
        let meters = answer.as_ref().map_or([None; 3], |all| [all.rolling, all.weekly, all.monthly].map(Some));
        let resets = meters.map(|meter| meter.and_then(|meter| meter.resets_at));
        let ending =
            |reset: Option<Timestamp>, length| reset.map(|end| end.as_millisecond()).map(|end| end - length..end);
        let monday = self.now - self.now.rem_euclid(DAY_MS) - days_since_monday(self.now) * DAY_MS;
        let first_month = subscribed.or(self.draws.first().map(|oldest| instant(oldest.time)));
        let month = resets[2].map(|end| months_after(end, -1)..end.as_millisecond());
        let block = if answer.is_ok() { ending(resets[0], FIVE_HOURS_MS) } else { self.open_block() };
        let frames: [Frame; 3] = [
            ("5-hour", self.catalogue.go.five_hour_share.0, block),
            ("weekly", self.catalogue.go.weekly_share.0, ending(resets[1], WEEK_MS).or(Some(monday..monday + WEEK_MS))),
            ("monthly", 1.0, month.or_else(|| Some(month_around(self.now, first_month?)))),
        ];

        let mut limits: BTreeMap<&str, f64> = frames
            .iter()
            .flat_map(|frame| self.within(frame))
            .filter_map(|draw| Some((draw.model, draw.limit?)))
            .collect();
        if let Some(model) = only {
            let limit = self.catalogue.price(GO, model).and_then(|price| price.model.limits.get(&self.plan));
            limits = limit.map(|limit| (model, limit.0)).into_iter().collect();
        }
        let of_model = |(model, limit): (&str, f64)| {
            let windows: Vec<_> = frames.iter().map(|frame| self.window(frame, Some((model, limit)), None)).collect();
            ModelStanding {
                model: model.to_owned(),
                limit,
                cost: windows[2].cost,
                percent: windows[2].percent,
                windows,
            }
        };
        let mut models: Vec<_> = limits.into_iter().map(of_model).collect();
        models.sort_by(|a, b| b.percent.total_cmp(&a.percent));
        let is_uncounted = |draw: &&Draw| draw.limit.is_none() && draw.cost != Some(Money::default());
        Standing {
            name: self.plan,
            source: if answer.is_ok() { Source::Account } else { Source::Estimate },
            reason: answer.err(),
            month_guessed: resets[2].is_none() && subscribed.is_none() && first_month.is_some(),
            windows: frames.iter().zip(meters).map(|(frame, meter)| self.window(frame, None, meter)).collect(),
            models,
            uncounted_requests: self.within(&frames[2]).iter().filter(is_uncounted).count(),
        }
    }

    /// A block of five hours opens with the first request after the last one ended.
    fn open_block(&self) -> Option<Range<i64>> {
        let times = self.draws.iter().map(|draw| draw.time);
        let start = times.reduce(|start, time| if time < start + FIVE_HOURS_MS { start } else { time })?;
        Some(start..start + FIVE_HOURS_MS).filter(|block| block.contains(&self.now))
    }

    fn within(&self, (_, _, span): &Frame) -> &[Draw<'a>] {
        let before = |time| self.draws.partition_point(|draw| draw.time < time);
        span.as_ref().map_or(&[], |span| &self.draws[before(span.start)..before(span.end)])
    }

    /// One model's window, or the pool's, which the account's meter measures where there is one.
    fn window(&self, frame: &Frame, only: Option<(&str, f64)>, meter: Option<Meter>) -> Window {
        let (window, share, span) = frame;
        let (mut cost, mut months) = (Money::default(), 0.0);
        for draw in self.within(frame).iter().filter(|draw| only.is_none_or(|(model, _)| model == draw.model)) {
            cost += draw.cost.unwrap_or_default();
            months += draw.cost.zip(draw.limit).map_or(0.0, |(cost, limit)| cost.dollars() / limit);
        }
        // Rounded, so that an allowance that is spent to the cent reads 100 and not a hair less.
        let percent = meter.map_or((months / share * 1e8).round() / 1e6, |meter| meter.percent);
        let limited = percent >= 100.0 || meter.is_some_and(|meter| meter.status != Status::Ok);
        let limit_at = span.as_ref().filter(|_| !limited && percent > 0.0).and_then(|span| {
            let elapsed = ((self.now - span.start) as f64).max((span.end - span.start) as f64 * LEAST_PACE_SHARE);
            let reached = self.now.saturating_add((elapsed * (100.0 - percent) / percent) as i64);
            (reached < span.end).then(|| instant(reached))
        });
        Window {
            window,
            start: span.as_ref().map(|span| instant(span.start)),
            resets_at: span.as_ref().map(|span| instant(span.end)),
            percent,
            cost: cost.dollars(),
            limit: only.map(|(_, limit)| limit * share),
            limited,
            limit_at,
        }
    }
}

/// The month that holds `now`, of a subscription that began at `first`.
fn month_around(now: i64, first: Timestamp) -> Range<i64> {
    let month_number = |time: Timestamp| {
        let date = TimeZone::UTC.to_datetime(time);
        i32::from(date.year()) * 12 + i32::from(date.month())
    };
    let months = month_number(instant(now)) - month_number(first);
    let months = months - i32::from(months_after(first, months) > now);
    months_after(first, months)..months_after(first, months + 1)
}

/// A day that the other month lacks becomes its last.
fn months_after(time: Timestamp, months: i32) -> i64 {
    time.to_zoned_datetime(TimeZone::UTC).saturating_add(months.months()).timestamp().as_millisecond()
}
