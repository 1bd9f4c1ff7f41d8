//! What a request costs, and the catalogue that says so.

use serde_json::{Value, json};

use super::logs::*;
use super::{NOON, assert_near, report};
use crate::support::{World, column};

const MILLION: u64 = 1_000_000;

fn cost(world: &World) -> Value {
    report(world, &["daily"])["totals"]["cost"].take()
}

#[test]
fn each_kind_of_token_and_each_spelling_of_a_model_has_its_price() {
    let base = || reply("m1", NOON, MILLION, MILLION);
    let cached = with(
        with(base(), "message.usage.cache_read_input_tokens", MILLION),
        "message.usage.cache_creation_input_tokens",
        3 * MILLION,
    );
    let cases = [
        (
            with(cached, "message.usage.cache_creation.ephemeral_1h_input_tokens", MILLION),
            18.0 + 0.3 + 2.0 * 3.75 + 6.0,
        ),
        (with(base(), "message.model", "claude-haiku-4-5-20251001"), 6.0),
        (with(base(), "message.model", "us.anthropic.claude-opus-4-1-20250805-v1:0"), 90.0),
        (with(with(base(), "message.model", "claude-opus-5"), "message.usage.speed", "fast"), 60.0),
    ];
    for (record, dollars) in cases {
        let world = World::new("");
        claude(&world, "s1.jsonl", &[record]);
        assert_near(&cost(&world), dollars);
    }
}

#[test]
fn peak_hours_and_long_contexts_cost_more() {
    let cases = [
        ("2026-10-16T02:00:00Z", "deepseek-v4-flash", MILLION, 0.3),
        ("2026-10-16T04:00:00Z", "deepseek-v4-flash", MILLION, 0.15),
        ("2026-10-18T02:00:00Z", "deepseek-v4-flash", MILLION, 0.15),
        ("2026-10-19T09:59:59Z", "deepseek-v4-flash", MILLION, 0.3),
        (NOON, "grok-4.6", 200_000, 0.4),
        (NOON, "grok-4.6", 250_000, 1.0),
    ];
    for (time, model, input, dollars) in cases {
        let world = World::new("");
        Store::new(&world).spend(time, model, input);
        assert_near(&cost(&world), dollars);
    }
}

#[test]
fn the_priority_tier_of_codex_costs_more() {
    let world = World::new("");
    let tier = json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": "priority"}});
    codex(&world, "c1", None, NOON, &[event(NOON, "event_msg", tier), token_count(NOON, [MILLION, 0], None)]);
    assert_near(&cost(&world), 3.5);
}

#[test]
fn a_model_with_no_price_is_unpriced_and_a_free_one_is_free() {
    let world = World::new("");
    let store = Store::new(&world);
    store.spend(NOON, "glm-5.2-turbo", MILLION);
    assert_eq!(cost(&world), Value::Null);
    store.spend(NOON, "step-5-preview-free", MILLION);
    store.spend(NOON, "glm-5.2", MILLION);
    let models = report(&world, &["model"]);
    assert_eq!(column(&models["rows"], "cost"), ["1.4", "null", "0.0"]);
    assert_eq!(
        (&models["unpriced"], &models["totals"]["unpriced_requests"]),
        (&json!(["opencode-go/glm-5.2-turbo"]), &json!(1))
    );
    let text = world.text(&["usage", "model", "--days", "0"]);
    assert!(text.contains(" unpriced\n") && text.contains("$1.40+"), "{text}");
}

#[test]
fn all_reports_agree() {
    let (world, mut random) = (one_of_each(NOON), fastrand::Rng::with_seed(3));
    let record = |n: u32| {
        let time = format!("2026-10-{:02}T{:02}:30:00Z", random.u8(1..29), random.u8(..24));
        let model = random.choice(["claude-opus-5", "claude-haiku-5-5", "novel"]).unwrap();
        let record =
            with(reply(&n.to_string(), &time, random.u64(..300_000), random.u64(1..9_000)), "message.model", model);
        with(record, "sessionId", random.u8(..9).to_string())
    };
    claude(&world, "many.jsonl", &Vec::from_iter((0..300).map(record)));
    let totals = report(&world, &[])["totals"].take();
    for arguments in
        [&["daily"][..], &["hourly", "--by", "model"], &["session"], &["model"], &["--by", "project,agent"]]
    {
        let other = report(&world, arguments);
        assert_eq!(other["totals"], totals);
        for field in ["requests", "input", "output", "cost"] {
            let sum = other["rows"].as_array().unwrap().iter().filter_map(|row| row[field].as_f64()).sum();
            assert_near(&totals[field], sum);
        }
    }
}

#[test]
fn the_catalogue_can_be_extended_or_replaced() {
    let world = one_of_each(NOON);
    world.configure("[usage]\ncatalogue = 'prices.toml'");
    let save = |text: &str| world.write(world.home.join(".config/lathe/prices.toml"), text);
    save(&world.text(&["usage", "catalogue"]));
    assert_near(&cost(&world), 3.0 + 3.5 + 4.2);

    let own = "date = 2027-02-01\r\n[providers.anthropic]\r\nclaude-sonnet-4-6 = { input = 10, output = 0 }\r\n";
    save(&format!("\u{feff}extend = true\r\n{own}"));
    assert_near(&cost(&world), 10.0 + 3.5 + 4.2);
    save(own);
    let daily = report(&world, &["daily"]);
    assert_eq!((&daily["totals"]["cost"], &daily["catalogue"]["date"]), (&json!(10.0), &json!("2027-02-01")));

    for (from, to) in [("10", "-1"), ("output", "outptu")] {
        save(&own.replace(from, to));
        let error = world.error("INVALID_ARGUMENT", &["usage"]);
        assert!(error["message"].as_str().unwrap().contains("prices.toml:3"), "{error}");
    }
}

#[test]
fn plans_and_models_need_no_logs() {
    let world = World::new("");
    let row =
        |list: &Value, model: &str| list["rows"].as_array().unwrap().iter().find(|row| row["model"] == model).cloned();
    let plans = world.json(&["usage", "plans"]);
    assert_eq!(row(&plans, "glm-5.2").unwrap()["limits"], json!({"go": 60.0, "go-plus": 180.0}));
    assert_eq!(column(&plans["plans"], "price"), ["10.0", "40.0"]);
    let models = world.json(&["usage", "models", "--plan", "go-plus"]);
    assert_eq!(row(&models, "kimi-k3").unwrap()["limit"], 60.0);
    assert_eq!(row(&models, "step-5-preview-free").unwrap()["granted"], false);
    assert_eq!(row(&world.json(&["usage", "models", "--gated"]), "step-5-preview-free"), None);
    world.error("INVALID_ARGUMENT", &["usage", "models", "--plan", "gold"]);
    world.error("NOT_FOUND", &["usage", "models", "--provider", "nobody"]);
}
