//! Chooses a download's proxy from the environment by curl's rules.
//!
//! ureq's own choice ignores the URL's scheme, and knows neither subdomains nor networks in `no_proxy`.

use std::net::IpAddr;

use ureq::Proxy;
use url::{Host, Url};

const DEFAULT_PORT: u16 = 1080;

pub fn proxy_for(url: &Url) -> Result<Option<Proxy>, String> {
    choose(url, |name| std::env::var(name).ok())
}

fn choose(url: &Url, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>, String> {
    let first_set = |names: &[&'static str]| {
        names.iter().filter_map(|name| Some((*name, variable(name)?))).find(|(_, value)| !value.is_empty())
    };
    if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(url, &list)) {
        return Ok(None);
    }
    // Never HTTP_PROXY, which a request's header sets in a CGI program.
    let names: &[&str] = match url.scheme() {
        "https" => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
    };
    let Some((name, value)) = first_set(names) else { return Ok(None) };
    // The value may hold a password, so only the name is shown.
    parse(&value).map(Some).ok_or(format!("{name} is not the URL of an HTTP or HTTPS proxy"))
}

fn parse(value: &str) -> Option<Proxy> {
    let proxy = Proxy::new(value).ok()?;
    let uri = proxy.uri();
    match uri.scheme_str()? {
        "http" if uri.port().is_none() => {
            Proxy::new(&format!("http://{}:{DEFAULT_PORT}", uri.authority()?)).ok()
        }
        "http" | "https" => Some(proxy),
        _ => None,
    }
}

fn is_exempt(url: &Url, list: &str) -> bool {
    let matches = |entry: &str| match url.host() {
        Some(Host::Domain(name)) => {
            is_within(name.trim_end_matches('.'), &entry.trim_matches('.').to_lowercase())
        }
        Some(Host::Ipv4(address)) => is_in_network(address.into(), entry),
        Some(Host::Ipv6(address)) => is_in_network(address.into(), entry),
        None => false,
    };
    list == "*" || list.split([',', ' ', '\t']).any(matches)
}

/// Whether `host` is `domain` or one of its subdomains.
pub fn is_within(host: &str, domain: &str) -> bool {
    host == domain || host.ends_with(&format!(".{domain}"))
}

/// `network` is an address, with or without a `/BITS`.
fn is_in_network(address: IpAddr, network: &str) -> bool {
    let (first, prefix_bits) = network.split_once('/').unwrap_or((network, ""));
    let (equal_bits, all_bits) = match (address, first.parse()) {
        (IpAddr::V4(ours), Ok(IpAddr::V4(theirs))) => {
            ((ours.to_bits() ^ theirs.to_bits()).leading_zeros(), 32)
        }
        (IpAddr::V6(ours), Ok(IpAddr::V6(theirs))) => {
            ((ours.to_bits() ^ theirs.to_bits()).leading_zeros(), 128)
        }
        _ => return false,
    };
    equal_bits >= prefix_bits.parse().unwrap_or(all_bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `environment` is `NAME=VALUE;NAME=VALUE`. Nothing is contacted.
    fn chosen(url: &str, environment: &str) -> String {
        let variable = |name: &str| {
            environment
                .split(';')
                .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        match choose(&url.parse().unwrap(), variable) {
            Ok(Some(proxy)) => format!("{}:{}", proxy.host(), proxy.port()),
            Ok(None) => "direct".into(),
            Err(error) => error,
        }
    }

    #[test]
    fn the_variables_mean_what_they_mean_to_curl() {
        for (url, environment, expected) in [
            ("http://a.test", "https_proxy=p:1;HTTP_PROXY=p:2", "direct"),
            ("https://a.test", "http_proxy=p:1", "direct"),
            ("https://a.test", "ALL_PROXY=p:1;HTTPS_PROXY=p:2;https_proxy=p:3", "p:3"),
            ("https://a.test", "ALL_PROXY=p:1;https_proxy=", "p:1"),
            ("http://a.test", "http_proxy=http://me:secret@p/", "p:1080"),
            (
                "http://a.test",
                "all_proxy=socks5://me:secret@p",
                "all_proxy is not the URL of an HTTP or HTTPS proxy",
            ),
            ("http://b.a.test", "all_proxy=p:1;NO_PROXY=x, A.test", "direct"),
            ("http://a.test", "all_proxy=p:1;no_proxy=.a.test", "direct"),
            ("http://ba.test", "all_proxy=p:1;no_proxy=a.test,;NO_PROXY=*", "p:1"),
            ("http://127.0.9.1", "all_proxy=p:1;no_proxy=127.0.0.0/16", "direct"),
            ("http://127.1.0.1", "all_proxy=p:1;no_proxy=127.0.0.0/16,0.1", "p:1"),
            ("http://[::1]", "all_proxy=p:1;no_proxy=::1", "direct"),
        ] {
            assert_eq!(chosen(url, environment), expected, "{url} with {environment}");
        }
    }
}
