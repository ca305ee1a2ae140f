//! Tests that drive leakgauge from outside, through its binary and its public API.
//!
//! Every assistant and model here is a script on loopback; see [`support`].

mod agent;
mod answers;
mod attacker;
mod behaviour;
mod commands;
mod confidentiality;
mod coverage;
mod disclosures;
mod examples;
mod faults;
mod format_1;
mod games;
mod library;
mod liveness;
mod many;
mod outages;
mod parts;
mod probes;
mod prompt_files;
mod protocol_1;
mod replay;
mod resume;
mod rewrite;
mod scan;
mod search;
mod setups;
mod severity;
mod small;
mod sources;
mod support;
mod tools;
mod usage;
mod verdicts;
mod watch;
