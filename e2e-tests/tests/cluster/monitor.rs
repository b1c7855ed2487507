//! `monitor` as the chart runs it, under the real Prometheus and through an outage.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};

use capi_guard_e2e::cluster::ADMIN;
use capi_guard_e2e::cluster::relay::{Fault, Relay};
use capi_guard_e2e::daemon::{Daemon, wait_until};
use capi_guard_e2e::helm;
use capi_guard_e2e::monitor::{self, LAST_SUCCESS, Metrics, Monitor};
use capi_guard_e2e::port::ReservedPort;
use capi_guard_e2e::project::program;
use capi_guard_e2e::request::text;

use crate::chart_installation::{INSTALL, activate, as_in_the_pod, cluster_for_helm};
use crate::restored::Backup;
use crate::*;

const GUARDED: &str = "capi_guard_guarded";
const PROTECTED: &str = r#"capi_guard_cluster_protected{namespace="prod",cluster="shop"}"#;
const HELD: &str = r#"capi_guard_cluster_held_seconds{namespace="prod",cluster="shop"}"#;

fn wait_for_value(monitor: &Monitor, series: &str, value: i64) -> Metrics {
    monitor
        .wait_for(series, |metrics| metrics.value(series) == Some(value))
        .unwrap()
}

struct Prometheus {
    port: ReservedPort,
    _server: Daemon,
}

impl Prometheus {
    /// With the rules that the chart has stored. Its operator would write this configuration.
    fn start(cluster: &Cluster, target: &str) -> Self {
        let stored = |kind, name| {
            cluster
                .api
                .get(&named("monitoring.coreos.com/v1", kind, "guard", name))
                .unwrap()
        };
        let file = |name: &str| cluster.folder.join(name).display().to_string();
        fs::write(
            file("rules.yml"),
            stored("PrometheusRule", "capi-guard")["spec"].to_string(),
        )
        .unwrap();
        let endpoint = &stored("ServiceMonitor", "capi-guard-monitor")["spec"]["endpoints"][0];
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [file("rules.yml")],
            "scrape_configs": [{
                "job_name": "capi-guard-monitor",
                "honor_labels": endpoint["honorLabels"],
                "static_configs": [{"targets": [target], "labels": {"namespace": "guard"}}],
            }],
        });
        fs::write(file("prometheus.yml"), config.to_string()).unwrap();
        let port = ReservedPort::new().unwrap();
        let mut command = program("prometheus").unwrap();
        command.args([
            format!("--web.listen-address={}", port.address),
            format!("--config.file={}", file("prometheus.yml")),
            format!("--storage.tsdb.path={}", file("series")),
        ]);
        let mut server = Daemon::start(&command, file("prometheus.log").as_ref()).unwrap();
        let ready = format!("http://{}/-/ready", port.address);
        server
            .wait_until_ready(|| Ok(monitor::get(&ready).is_ok()))
            .unwrap();
        Prometheus {
            port,
            _server: server,
        }
    }

    fn ask(&self, path: &str) -> Value {
        let answer = monitor::get(&format!("http://{}/api/v1/{path}", self.port.address));
        serde_json::from_str::<Value>(&answer.unwrap()).unwrap()["data"].take()
    }

    fn wait_for_alerts(&self, expected: &[&str]) {
        let mut firing = Vec::new();
        let waited = wait_until("alerts", || {
            let answer = self.ask("alerts");
            let alerts = answer["alerts"].as_array().unwrap().iter();
            let alerts = alerts.filter(|alert| alert["state"] == "firing");
            firing = alerts
                .map(|alert| text(alert, "/labels/alertname").to_owned())
                .collect();
            firing.sort();
            Ok(firing == expected)
        });
        assert!(waited.is_ok(), "{firing:?} and not {expected:?}");
    }
}

#[test]
fn prometheus_raises_the_alarm_when_the_policy_is_deleted() {
    let Some(cluster) = cluster_for_helm("monitor") else {
        return;
    };
    if !has_programs(&["prometheus"]) {
        return;
    }
    let terminal = Terminal::open(&cluster, "guard").unwrap();
    let values =
        json!({"monitor": {"enabled": true, "intervalSeconds": 1, "alerts": {"for": "1s"}}});
    helm::run(&terminal, INSTALL, &helm::values(values))
        .unwrap()
        .assert(0, &[]);
    let installation = activate(&cluster);
    let shop = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    shop.create_as(ADMIN);
    let before = shop.stored();

    let deployment = cluster
        .api
        .get(&named(
            "apps/v1",
            "Deployment",
            "guard",
            "capi-guard-monitor",
        ))
        .unwrap();
    let but_the_address = |flag: &str| (!flag.starts_with("--listen")).then(|| flag.to_owned());
    let command = as_in_the_pod(
        &terminal,
        &deployment["spec"]["template"]["spec"],
        but_the_address,
    );
    let mut monitor = Monitor::start(command, &cluster.folder.join("monitor.log")).unwrap();
    let metrics = wait_for_value(&monitor, GUARDED, 1);
    assert_eq!(
        (metrics.value(PROTECTED), metrics.value(HELD)),
        (Some(0), Some(0))
    );
    for (check, level) in [("unprotected", "risk"), ("unreachable", "warning")] {
        let series = format!(r#"capi_guard_problems{{check="{check}",level="{level}"}}"#);
        assert_eq!(metrics.value(&series), Some(1), "{}", metrics.0);
    }
    assert!(
        !metrics.0.contains("forbidden") && !metrics.0.contains("unread"),
        "{}",
        metrics.0
    );
    assert_eq!(shop.stored(), before);
    assert_eq!(cluster.api.list(CORE, "Machine", "guard").unwrap().len(), 0);

    shop.cli("protect shop").assert(0, &[]);
    wait_for_value(&monitor, PROTECTED, 1);
    shop.cli("hold shop").assert(0, &[]);
    monitor
        .wait_for("a hold that ages", |metrics| metrics.value(HELD) > Some(1))
        .unwrap();

    let prometheus = Prometheus::start(&cluster, &monitor.address);
    let query = "query?query=capi_guard_cluster_protected";
    wait_until("a scrape", || {
        Ok(prometheus.ask(query)["result"][0]["metric"]["namespace"] == "prod")
    })
    .unwrap();
    prometheus.wait_for_alerts(&[]);
    terminal
        .kubectl("delete clusteradmissionpolicies --all")
        .unwrap()
        .assert(0, &[]);
    installation.registration.remove().unwrap();
    prometheus.wait_for_alerts(&["CapiGuardNotGuarded"]);

    assert_eq!(monitor.terminate().unwrap().code(), Some(0));
    let log = monitor.log().unwrap();
    assert!(
        log.contains("Not fully guarded") && log.ends_with("Stopped.\n"),
        "{log}"
    );
    prometheus.wait_for_alerts(&["CapiGuardMonitorSilent"]);
}

#[test]
fn it_says_so_while_the_api_server_is_away_and_then_goes_on() {
    let Some((cluster, _installation)) = own_guarded_cluster("monitor-outage") else {
        return;
    };
    let shop = Backup::take(Terminal::open(&cluster, "prod").unwrap());
    shop.create_as(ADMIN);
    let relay = Relay::start(&shop.terminal).unwrap();
    let is_away = AtomicBool::new(true);
    let outage = |_: &str| is_away.load(Ordering::SeqCst).then_some(Fault::Reset);
    let unread = r#"capi_guard_problems{check="unread",level="blocker"}"#;
    let watch = || {
        let flags = format!(
            "monitor --interval 200ms --kubeconfig {}",
            relay.kubeconfig.display()
        );
        let log = cluster.folder.join("monitor.log");
        let mut monitor = Monitor::start(shop.terminal.cli_command(&flags)?, &log)?;
        let expect = |series, value| {
            monitor.wait_for(series, |metrics| metrics.value(series) == Some(value))
        };
        let at_first = expect(unread, 1)?;
        is_away.store(false, Ordering::SeqCst);
        expect(GUARDED, 1)?;
        is_away.store(true, Ordering::SeqCst);
        let away = monitor.wait_for("the outage", |metrics| metrics.value(PROTECTED).is_none())?;
        is_away.store(false, Ordering::SeqCst);
        let is_later = |metrics: &Metrics| metrics.value(LAST_SUCCESS) > away.value(LAST_SUCCESS);
        let back = monitor.wait_for("a later round", |metrics| {
            is_later(metrics) && metrics.value(GUARDED) == Some(1)
        })?;
        Ok((at_first, away, back, monitor.terminate()?))
    };
    let (at_first, away, back, exit) = relay.serve(&outage, watch).unwrap();
    assert_eq!(
        (at_first.value(GUARDED), at_first.value(LAST_SUCCESS)),
        (Some(0), Some(0))
    );
    assert_eq!(
        (away.value(GUARDED), away.value(unread)),
        (Some(0), Some(1))
    );
    assert!(away.value(LAST_SUCCESS) > Some(0));
    assert_eq!((back.value(unread), back.value(PROTECTED)), (None, Some(0)));
    assert_eq!(exit.code(), Some(0));
}

#[test]
fn a_wrong_flag_stops_it_at_once() {
    let Some(terminal) = terminal("monitor-flags") else {
        return;
    };
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let listen = format!("--listen {}", taken.local_addr().unwrap());
    for (flags, cause) in [
        (listen.as_str(), "cannot listen on"),
        ("--interval 0s", "no rest"),
        ("--context none", "cannot load a kubeconfig"),
        ("--settings none.yaml", "none.yaml"),
    ] {
        let printed = terminal.cli(&format!("monitor {flags}")).unwrap();
        printed.assert(2, &[cause]);
    }
}
