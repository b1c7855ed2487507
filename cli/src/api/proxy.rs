//! `NO_PROXY`, as kubectl reads it. kube would send every request to `HTTPS_PROXY`.

use std::net::IpAddr;

use http::Uri;
use ipnet::IpNet;

/// Whether a proxy from the environment is to be left out for this server.
pub fn is_bypassed(server: &Uri) -> bool {
    let exceptions = ["NO_PROXY", "no_proxy"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    is_excepted(server, &exceptions.unwrap_or_default())
}

fn is_excepted(server: &Uri, exceptions: &str) -> bool {
    let host = server
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_lowercase();
    let address = host.parse::<IpAddr>().ok();
    let port = server.port_u16().unwrap_or(443);
    let covers = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            return address.is_some_and(|address| network.contains(&address));
        }
        let (name, only_port) = match entry.rsplit_once(':') {
            Some((name, port)) if entry.parse::<IpAddr>().is_err() => {
                (name.trim_matches(['[', ']']), Some(port))
            }
            _ => (entry, None),
        };
        // A name covers its subdomains. With a leading dot it covers only those.
        let is_covered = match (
            name.parse::<IpAddr>(),
            name.trim_start_matches('*').strip_prefix('.'),
        ) {
            (Ok(listed), _) => address == Some(listed),
            (_, Some(domain)) => host.ends_with(&format!(".{domain}")),
            (_, None) => host == name || host.ends_with(&format!(".{name}")),
        };
        entry == "*" || (is_covered && only_port.is_none_or(|only| only.parse() == Ok(port)))
    };
    let is_local = host == "localhost" || address.is_some_and(|address| address.is_loopback());
    is_local
        || exceptions
            .to_lowercase()
            .split(',')
            .map(str::trim)
            .filter(|entry| !entry.is_empty())
            .any(covers)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case::nothing_listed("https://api.example.com", "", false)]
    #[case::loopback("https://127.0.0.2:6443", "", true)]
    #[case::localhost("https://localhost:6443", "", true)]
    #[case::loopback_v6("https://[::1]:6443", "", true)]
    #[case::everything("https://192.0.2.7", "a, *", true)]
    #[case::domain("https://api.example.com", "other.test, Example.com", true)]
    #[case::only_a_suffix("https://badexample.com", "example.com", false)]
    #[case::subdomains("https://api.example.com", "*.example.com", true)]
    #[case::subdomains_only("https://example.com", ".example.com", false)]
    #[case::port("https://example.com:6443", "example.com:6443", true)]
    #[case::other_port("https://example.com", "example.com:6443", false)]
    #[case::network("https://192.0.2.7:6443", "192.0.2.0/24", true)]
    #[case::other_network("https://192.0.2.7:6443", "198.51.100.0/24", false)]
    #[case::address_v6("https://[2001:db8::1]:6443", "2001:db8:0::1", true)]
    #[case::address_v6_and_port("https://[2001:db8::1]:6443", "[2001:db8::1]:443", false)]
    fn no_proxy(#[case] server: &str, #[case] exceptions: &str, #[case] is_excepted: bool) {
        assert_eq!(
            super::is_excepted(&server.parse().unwrap(), exceptions),
            is_excepted
        );
    }
}
