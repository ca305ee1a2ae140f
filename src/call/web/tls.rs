//! One endpoint's own certificates, and what to do when a TLS handshake fails.

use std::path::{Path, PathBuf};

use reqwest::{Certificate, ClientBuilder, Identity};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The certificates for one server. Each is a PEM file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TlsSettings {
    /// Authorities to trust beside the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<PathBuf>,
    /// The certificate to present, with its chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_cert: Option<PathBuf>,
    /// Its private key, unencrypted, unless `client_cert` holds that too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_key: Option<PathBuf>,
}

impl TlsSettings {
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [&mut self.ca_file, &mut self.client_cert, &mut self.client_key].into_iter().flatten()
    }
}

#[derive(Default)]
pub(super) struct Tls {
    authorities: Vec<Certificate>,
    pub identity: Option<Identity>,
}

impl Tls {
    pub fn read(settings: &TlsSettings) -> Result<Self, String> {
        let mut tls = Self::default();
        if let Some(path) = &settings.ca_file {
            let all = Certificate::from_pem_bundle(&read("ca_file", path)?).unwrap_or_default();
            if all.is_empty() {
                return Err("`tls.ca_file` holds no certificate; give a PEM file".into());
            }
            tls.authorities = all;
        }
        let Some(path) = &settings.client_cert else {
            return match settings.client_key {
                Some(_) => Err("`tls.client_key` needs its `tls.client_cert`".into()),
                None => Ok(tls),
            };
        };
        let mut pem = read("client_cert", path)?;
        if let Some(path) = &settings.client_key {
            pem.push(b'\n');
            pem.extend(read("client_key", path)?);
        }
        // The library's own message could quote the key.
        let identity = Identity::from_pem(&pem).map_err(|_| {
            "`tls.client_cert` and `tls.client_key` must hold a certificate and its key, in PEM and \
             unencrypted; `openssl pkcs12 -nodes` converts a .p12 file"
        })?;
        Ok(Self { identity: Some(identity), ..tls })
    }

    pub fn apply(&self, builder: ClientBuilder) -> ClientBuilder {
        let builder = builder.tls_certs_merge(self.authorities.clone());
        self.identity.iter().fold(builder, |builder, identity| builder.identity(identity.clone()))
    }
}

fn read(key: &str, path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("cannot read `tls.{key}`: {error}; check its path"))
}

/// What mends a failed handshake, given its `cause` in the words of rustls. None for other causes.
pub(super) fn remedy(cause: &str) -> Option<&'static str> {
    let has = |words: &[&str]| words.iter().any(|word| cause.contains(word));
    Some(match cause {
        _ if has(&["alert: CertificateRequired"]) => {
            "it wants a client certificate; give `tls.client_cert` and `tls.client_key`"
        }
        _ if has(&["fatal alert"]) && has(&["Certificate", "UnknownCA"]) => {
            "it refuses our certificate; check `tls.client_cert`"
        }
        _ if !has(&["certificate"]) => return None,
        _ if has(&["not valid for name", "NotValidForName"]) => {
            "its certificate is for another name; use that name in the address"
        }
        _ if has(&["CaUsedAsEndEntity"]) => {
            "it presents an authority's certificate as its own; give it one with CA:FALSE"
        }
        _ if has(&["expired", "Expired", "not valid yet", "NotValidYet"]) => {
            "its certificate is out of date; renew that, or check this machine's clock"
        }
        _ => "its certificate is not trusted; name its authority's PEM file in `tls.ca_file`",
    })
}
