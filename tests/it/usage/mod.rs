//! Usage reports.

mod agents;
mod counting;
mod logs;
mod output;
mod plan;
mod prices;
mod time;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::support::World;

const NOON: &str = "2026-10-03T12:00:00Z";

fn ago(minutes: i64) -> String {
    (Timestamp::now() - SignedDuration::from_mins(minutes)).to_string()
}

/// A report over all time, in UTC.
#[track_caller]
fn report(world: &World, arguments: &[&str]) -> Value {
    world.json(&[&["usage"], arguments, &["--since", "2020-01-01", "--tz", "UTC"]].concat())
}

/// Requests, input, output, cache read and cache write.
fn counts(totals: &Value) -> [u64; 5] {
    ["requests", "input", "output", "cache_read", "cache_write"].map(|field| totals[field].as_u64().unwrap())
}

#[track_caller]
fn total(world: &World) -> [u64; 5] {
    counts(&report(world, &["daily"])["totals"])
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64) {
    assert!(actual.as_f64().is_some_and(|actual| (actual - expected).abs() < 1e-6), "{actual} is not {expected}");
}
