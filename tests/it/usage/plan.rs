//! The Go plans' windows, estimated and metered. Every test with a key points the meter at its own server.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use super::logs::*;
use super::{ago, assert_near};
use crate::support::{HttpReply, HttpServer, Run, World, column};

const KEY: &str = "sk-secret-of-the-test";

fn minutes_from_now(time: &Value) -> i64 {
    ((millisecond(time.as_str().unwrap()) - Timestamp::now().as_millisecond()) as f64 / 60e3).round() as i64
}

fn metered(replies: Vec<HttpReply>) -> (World, HttpServer) {
    let (world, server) = (World::new(""), HttpServer::scripted(replies));
    world.configure(&format!("[usage]\nmeter_url = '{}/usage'", server.url));
    (world, server)
}

fn meters() -> HttpReply {
    let rolling = json!({"status": "ok", "percent": 40, "resetsAt": ago(-240)});
    let weekly = json!({"status": "rate-limited", "percent": 99.5, "resetsAt": ago(-60)});
    let monthly = json!({"status": "ok", "percent": 0, "resetsAt": null});
    HttpReply::json(200, json!({"usage": {"rolling": rolling, "weekly": weekly, "monthly": monthly}}))
}

fn plan_with_key(world: &World) -> Value {
    Run::of(world.command(&["--json", "usage"]).env("OPENCODE_API_KEY", KEY)).json()["plan"].take()
}

#[test]
fn all_models_draw_on_one_pool() {
    let world = World::new("");
    let store = Store::new(&world);
    store.spend(&ago(0), "minimax-m3", 100_000_000);
    store.spend(&ago(0), "kimi-k3", 2_500_000);
    store.spend(&ago(0), "step-5-preview-free", 9_000_000);
    store.spend(&ago(0), "unheard-of", 9_000_000);
    store.put("message", "zen", "o1", &ago(0), &with(turn("kimi-k3", 9_000_000, 0), "providerID", "opencode"));

    let plan = world.json(&["usage", "--project", "another"])["plan"].take();
    assert_eq!(column(&plan["windows"], "percent"), ["500.0", "200.0", "100.0"]);
    assert_eq!(column(&plan["windows"], "limited"), ["true"; 3]);
    assert_eq!(
        [column(&plan["models"], "cost"), column(&plan["models"], "limit")],
        [["7.5", "30.0"], ["15.0", "60.0"]]
    );
    assert_eq!((&plan["source"], &plan["uncounted_requests"]), (&json!("estimate"), &json!(1)));
    assert!(world.text(&["usage"]).contains("an estimate from this machine's logs: no key was found"));

    let plus = world.json(&["usage", "model", "kimi-k3", "--plan", "go-plus"])["plan"].take();
    assert_near(&plus["windows"][2]["percent"], 100.0 * (30.0 / 180.0 + 7.5 / 60.0));
    assert_eq!(column(&plus["models"][0]["windows"], "limit"), ["12.0", "30.0", "60.0"]);
    assert_eq!(column(&plus["models"][0]["windows"], "percent"), ["62.5", "25.0", "12.5"]);
}

#[test]
fn five_hours_run_from_the_request_that_opened_them() {
    let world = World::new("");
    let store = Store::new(&world);
    for minutes in [400, 120] {
        store.spend(&ago(minutes), "kimi-k3", 900_000);
    }
    let window = || world.json(&["usage"])["plan"]["windows"][0].take();
    assert_eq!((&window()["percent"], &window()["resets_at"]), (&json!(0.0), &Value::Null));

    store.spend(&ago(60), "kimi-k3", 400_000);
    let open = window();
    assert_near(&open["percent"], 40.0);
    assert_eq!(minutes_from_now(&open["resets_at"]), 240);
    assert!((89..=92).contains(&minutes_from_now(&open["limit_at"])), "{open}");
    store.connection.execute("update message set data = ?", [turn("kimi-k3", 1_000, 0).to_string()]).unwrap();
    assert_eq!(window()["limit_at"], Value::Null);
}

#[test]
fn a_week_starts_on_monday_and_a_month_with_the_subscription() {
    let world = World::new("");
    Store::new(&world).spend("2026-01-31T09:30:00Z", "kimi-k3", 1);
    let start = |window: usize| {
        let plan = world.json(&["usage"])["plan"].take();
        let [start, end] = ["start", "resets_at"]
            .map(|field| plan["windows"][window][field].as_str().unwrap().parse::<Timestamp>().unwrap());
        assert!((start..end + 1.minute()).contains(&Timestamp::now()), "{plan}");
        (TimeZone::UTC.to_datetime(start), plan["month_guessed"] == true)
    };
    assert_eq!(start(1).0.strftime("%a %T").to_string(), "Mon 00:00:00");
    let (guess, is_guessed) = start(2);
    assert_eq!((guess.day(), guess.hour(), is_guessed), (guess.days_in_month(), 9, true));
    world.configure("[usage]\nsubscribed = 2026-03-12T18:00:00Z");
    let (known, is_guessed) = start(2);
    assert_eq!((known.day(), known.hour(), is_guessed), (12, 18, false));
}

#[test]
fn the_account_is_asked_at_most_once_a_minute() {
    let (world, server) = metered(vec![meters()]);
    let store = Store::new(&world);
    store.spend(&ago(30), "kimi-k3", 1_000_000);
    store.spend(&ago(90), "kimi-k3", 1_000_000);
    let plans: Vec<_> = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| plan_with_key(&world))).into_iter().map(|run| run.join().unwrap()).collect()
    });
    for plan in plans {
        assert_eq!((&plan["source"], &plan["windows"][0]["cost"]), (&json!("account"), &json!(3.0)));
        assert_eq!(column(&plan["windows"], "percent"), ["40.0", "99.5", "0.0"]);
        assert_eq!(column(&plan["windows"], "limited"), ["false", "true", "false"]);
        assert!((89..=92).contains(&minutes_from_now(&plan["windows"][0]["limit_at"])), "{plan}");
    }
    let requests = server.requests();
    assert_eq!((requests.len(), &*requests[0].target), (1, "/usage"));
    assert_eq!(requests[0].headers["authorization"], format!("Bearer {KEY}"));

    for file in world.home.join(".local/state/lathe/meters").read_dir().unwrap().flatten() {
        if let Ok(asked) = serde_json::from_str(&world.read(file.path())) {
            world.write(file.path(), with(asked, "time", ago(1)).to_string());
        }
    }
    plan_with_key(&world);
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_failure_gives_an_estimate_with_its_reason_and_never_shows_the_key() {
    let refusal = |status| HttpReply::json(status, json!({"error": {"type": "AuthError", "message": KEY}}));
    let cases = [
        (refusal(401), "refused the key"),
        (refusal(403), "no Go subscription"),
        (refusal(302).header("Location", "/elsewhere"), "HTTP 302"),
        (HttpReply::json(200, json!({"usage": KEY})), "did not answer with meters"),
        (HttpReply::new(200, vec![b' '; 1 << 17]), "larger than the limit"),
    ];
    for (reply, reason) in cases {
        let (world, server) = metered(vec![reply]);
        for plan in [plan_with_key(&world), plan_with_key(&world)] {
            assert!(plan["source"] == "estimate" && plan["reason"].as_str().unwrap().contains(reason), "{plan}");
            assert!(!plan.to_string().contains(KEY));
        }
        assert_eq!(server.requests().len(), 1);
        assert_eq!(Run::of(world.program("grep").args(["-r", KEY]).arg(&world.home)).code, 1);
    }
}

#[test]
fn keys_are_tried_in_order() {
    let (world, server) = metered(vec![meters()]);
    let key_sent = |variables: &[(&str, &str)]| {
        Run::of(world.command(&["usage"]).envs(variables.iter().copied())).succeeded();
        server.requests().pop().map(|request| request.headers["authorization"].replace("Bearer ", ""))
    };
    let store = Store::new(&world);
    assert_eq!(key_sent(&[]), None);
    world.write(store.path.with_file_name("auth.json"), json!({"opencode-go": {"key": "file"}}).to_string());
    assert_eq!(key_sent(&[("LATHE_USAGE_METER", "false")]), None);
    assert_eq!(key_sent(&[]).unwrap(), "file");
    for (integration, key, time) in [("opencode-go", "new", 2), ("opencode-go", "old", 1), ("openai", "other", 3)] {
        let row = (integration, json!({"key": key}).to_string(), time);
        store.connection.execute("insert into credential values (?1, ?2, ?3, ?3)", row).unwrap();
    }
    assert_eq!(key_sent(&[]).unwrap(), "new");
    assert_eq!(key_sent(&[("OPENCODE_API_KEY", "second")]).unwrap(), "second");
    assert_eq!(key_sent(&[("OPENCODE_API_KEY", "second"), ("OCUSE_API_KEY", "first")]).unwrap(), "first");
}
