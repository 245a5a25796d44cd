//! Reads a URL into libpq's keywords. No message repeats a part that could be a password's.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

const SCHEMES: [&str; 2] = ["postgres", "postgresql"];
const SECRET_KEYWORDS: [&str; 2] = ["password", "sslpassword"];
const ENCODE: &str = "write any / ? @ & or % in a password as %2F %3F %40 %26 or %25";

pub(super) struct Url {
    /// The value of each keyword. Those of `host` and `port` are lists with commas.
    pub keywords: BTreeMap<String, String>,
    pub without_password: String,
    /// Whether a password is among the options, so that another's name may be the rest of it.
    pub has_secret_option: bool,
}

pub(super) fn fault(cause: impl std::fmt::Display) -> Error {
    Error::Url(format!("cannot use the database's URL: {cause}"))
}

fn decoded(text: &str) -> Result<String> {
    let text = percent_decode_str(text).decode_utf8().ok().filter(|own| !own.contains('\0'));
    Ok(text.ok_or_else(|| fault(format_args!("a % escape is no text; {ENCODE}")))?.into())
}

/// A host and its port, which may be empty. An IPv6 address stands in brackets.
fn host_and_port(part: &str) -> Result<(String, &str)> {
    let (host, port) = match part.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, rest)) => (host, rest.strip_prefix(':').unwrap_or(rest)),
        None => part.split_once(':').unwrap_or((part, "")),
    };
    match port.is_empty() || port.parse::<u16>().is_ok() {
        true => Ok((decoded(host)?, port)),
        false => Err(fault(format_args!("a port is not a number up to 65535; {ENCODE}"))),
    }
}

impl Url {
    pub fn parse(text: &str) -> Result<Self> {
        // SQLAlchemy's URLs, and so those of langchain-postgres, name a driver after a plus.
        let is_ours = |scheme: &str| SCHEMES.contains(&scheme.split('+').next().unwrap_or(scheme));
        let parts = text
            .split_once("://")
            .filter(|(scheme, _)| is_ours(scheme) && !scheme.contains([':', '/']));
        let (scheme, rest) = parts.ok_or_else(|| {
            fault("it must start with postgres:// (give it as text, as a path type drops a slash); for a folder of that name, put ./ before it")
        })?;
        // An @ among the options, as in ?user=ada@example.com, does not end the credentials.
        let options_start =
            rest.find('?').filter(|&at| !rest[..at].contains(':') || rest[..at].contains('@'));
        let authority =
            &rest[..rest.find('/').into_iter().chain(options_start).min().unwrap_or(rest.len())];
        let (credentials, rest) = match authority.rfind('@') {
            Some(at) => (&rest[..at], &rest[at + 1..]),
            None => ("", rest),
        };
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (place, options) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, database) = place.split_once('/').unwrap_or((place, ""));
        if database.contains('@') || credentials.contains('?') && credentials.contains('=') {
            return Err(fault(format_args!("an @ stands behind the host; {ENCODE}")));
        }
        let (hosts, ports): (Vec<_>, Vec<_>) =
            hosts.split(',').map(host_and_port).collect::<Result<_>>()?;

        let mut keywords = BTreeMap::new();
        let mut set = |keyword: &str, value: String| {
            // An empty schema may be a variable that failed to expand, and must not mean the default.
            if !value.is_empty() || keyword == "schema" {
                keywords.insert(keyword.to_owned(), value);
            }
        };
        set("user", decoded(user)?);
        set("password", decoded(password)?);
        set("dbname", decoded(database)?);
        set("host", hosts.join(","));
        set("port", if ports.concat().is_empty() { String::new() } else { ports.join(",") });
        let mut public = Vec::new();
        for option in options.split('&').filter(|option| !option.is_empty()) {
            let pair = option.split_once('=');
            let (keyword, value) =
                pair.ok_or_else(|| fault(format_args!("an option has no =; {ENCODE}")))?;
            let keyword = decoded(keyword)?;
            if !keyword.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
                return Err(fault(format_args!("an option's name is none of libpq's; {ENCODE}")));
            }
            public.extend((!SECRET_KEYWORDS.contains(&&*keyword)).then_some(option));
            set(&keyword, decoded(value)?);
        }
        let (at, mark) =
            (if user.is_empty() { "" } else { "@" }, if public.is_empty() { "" } else { "?" });
        let without_password = format!("{scheme}://{user}{at}{place}{mark}{}", public.join("&"));
        let has_secret_option = public.len() < options.split_terminator('&').count();
        Ok(Self { keywords, without_password, has_secret_option })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_keywords_and_is_shown_without_its_password() {
        for (url, keywords, shown) in [
            ("postgres://", "", "postgres://"),
            (
                "postgresql://ada:s%2Fcret@a:1,[::1],c:3/d%20b?sslmode=require",
                "dbname=d b host=a,::1,c password=s/cret port=1,,3 sslmode=require user=ada",
                "postgresql://ada@a:1,[::1],c:3/d%20b?sslmode=require",
            ),
            ("postgres://ada:p?s@s@db", "host=db password=p?s@s user=ada", "postgres://ada@db"),
            (
                "postgres:///x?host=/run&pass%77ord=y&user=a@b",
                "dbname=x host=/run password=y user=a@b",
                "postgres:///x?host=/run&user=a@b",
            ),
            ("postgres://db?user=a@b", "host=db user=a@b", "postgres://db?user=a@b"),
        ] {
            let parsed = Url::parse(url).unwrap();
            let pairs =
                Vec::from_iter(parsed.keywords.iter().map(|(key, own)| format!("{key}={own}")));
            assert_eq!((&*pairs.join(" "), &*parsed.without_password), (keywords, shown));
        }
    }

    #[test]
    fn a_password_that_breaks_the_url_is_in_no_message() {
        for url in
            ["//u:kiwi/plum@h/d", "//u:12/kiwi@h", "//u:1/a?kiwi@h", "//u:kiwi%ff@h", "/u:kiwi@h"]
        {
            let message = Url::parse(&format!("postgres:{url}")).err().unwrap().to_string();
            assert!(!message.contains("kiwi") && !message.contains("plum"), "{message}");
        }
    }
}
